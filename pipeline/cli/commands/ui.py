"""The `ui` command."""

from argparse import Namespace
from contextlib import suppress

from pocketzero.errors import UserError
from pocketzero.pipeline.cli.commands.shared import note
from pocketzero.pipeline.reporting.mlflow_server import mlflow_app
from pocketzero.pipeline.reporting.mlflow_store import database, tracking_uri
from pocketzero.waits import waiting_for
from pocketzero.web.server import listen, serve


def ui(arguments: Namespace) -> None:
    uri = tracking_uri(arguments.uri)
    if uri.startswith(("http://", "https://")):
        raise UserError("Runs are tracked on an MLflow server. Open its address in a browser.")
    file = database(uri)
    if file and not file.exists():
        raise UserError(f"There is no {file}. Start `pocketzero ui` where you ran `train`.")
    with listen(arguments.port) as listener, suppress(KeyboardInterrupt):
        with waiting_for("starting MLflow"):
            app = mlflow_app(uri)
        note(f"MLflow is on http://127.0.0.1:{arguments.port}. Ctrl-C stops it.")
        serve(app, listener)
