from pocketzero.pipeline.cli import main

main()
