"""The `ui` command."""

import os
import sys
from argparse import Namespace

from pocketzero.errors import UserError
from pocketzero.pipeline.cli.commands.shared import note
from pocketzero.pipeline.reporting.mlflow_store import (
    configure_mlflow,
    database,
    follow_a_move,
    tracking_uri,
)
from pocketzero.web.server import listen


def ui(arguments: Namespace) -> None:
    uri = tracking_uri(arguments.uri)
    port = arguments.port
    if uri.startswith(("http://", "https://")):
        raise UserError("Runs are tracked on an MLflow server. Open its address in a browser.")
    file = database(uri)
    if file and not file.exists():
        raise UserError(f"There is no {file}. Start `pocketzero ui` where you ran `train`.")
    listen(port).close()
    if file:
        follow_a_move(file)
    configure_mlflow()
    note(f"MLflow is starting on http://127.0.0.1:{port}. Ctrl-C stops it.")
    os.environ["MLFLOW_BACKEND_STORE_URI"] = uri  # As an argument, its password would be public.
    command = [sys.executable, "-m", "mlflow", "server"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    os.execv(command[0], command)
