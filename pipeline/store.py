"""Where MLflow keeps its runs, and the server that shows them."""

import os
import socket
import sys
from pathlib import Path
from typing import NoReturn
from urllib.parse import quote, unquote

from pocketzero import UserError

DEFAULT_DATABASE = Path("runs/mlflow.db")
SQLITE = "sqlite:///"
SETTINGS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # It points outside this machine.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # With the default, one call can block for minutes.
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # Its workers take gigabytes.
}


def tracking_uri(chosen: str | None) -> str:
    default = SQLITE + quote(str(DEFAULT_DATABASE.absolute()))
    return chosen or os.environ.get("MLFLOW_TRACKING_URI") or default


def database(uri: str) -> Path | None:
    return Path(unquote(uri.removeprefix(SQLITE))).absolute() if uri.startswith(SQLITE) else None


def configure_mlflow() -> None:
    """Call this before importing mlflow."""
    for name, value in SETTINGS.items():
        os.environ.setdefault(name, value)


def serve(chosen: str | None, port: int) -> NoReturn:
    uri = tracking_uri(chosen)
    if uri.startswith(("http://", "https://")):
        raise UserError("Runs are tracked on an MLflow server. Open its address in a browser.")
    if (file := database(uri)) and not file.exists():
        raise UserError(f"There is no {file}. Start `pocketzero ui` where you ran `train`.")
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on port {port}: {error}. Choose another --port.") from error
    configure_mlflow()
    print(f"MLflow is starting on http://127.0.0.1:{port}. Ctrl-C stops it.", file=sys.stderr)
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", uri]
    command += ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    os.execv(command[0], command)
