"""`absa ui`: serve the MLflow UI and the Optuna dashboard."""

import os
import socket
import time
from contextlib import ExitStack, suppress

import click

from absa.cli.options import storage_option
from absa.utils.errors import AbsaError

_PORT = click.IntRange(1, 65535)
_POLL_SECONDS = 0.5


@click.command()
@click.option(
    "--port",
    type=_PORT,
    metavar="PORT",
    default=5000,
    show_default=True,
    help="The port of the MLflow UI.",
)
@click.option(
    "--dashboard-port",
    type=_PORT,
    metavar="PORT",
    default=8080,
    show_default=True,
    help="The port of the Optuna dashboard.",
)
@storage_option
def ui(port: int, dashboard_port: int, storage_url: str | None) -> None:
    """Serve the MLflow UI and the Optuna dashboard.

    Both listen on 127.0.0.1 only, until you press Ctrl-C. If MLFLOW_TRACKING_URI names a server,
    its UI is used and only the dashboard is started.
    """
    from absa.reports.directory import get_default_directory, update_report_links
    from absa.studies import dashboard
    from absa.studies.storage import resolve_storage_url
    from absa.tracking import server
    from absa.tracking.artifacts import open_existing_store
    from absa.tracking.location import get_sqlite_path
    from absa.tracking.ui import make_runs_url

    store = open_existing_store()
    optuna_url = resolve_storage_url(storage_url)
    database_path = get_sqlite_path(optuna_url) if storage_url else None
    if database_path and not database_path.exists():
        raise AbsaError(
            f"There is no Optuna storage at {database_path}. Correct --storage, or omit it."
        )
    experiment_id = store.get_default_experiment_id()
    store.set_up_ui(experiment_id)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        _check_port_available(server.LOOPBACK, dashboard_port, "--dashboard-port")
        stack.enter_context(dashboard.serve_dashboard(optuna_url, dashboard_port))
        mlflow_process = None
        if not store.is_server:
            _check_port_available(server.LOOPBACK, port, "--port")
            mlflow_process = stack.enter_context(server.serve_ui(store.uri, port))
            store.save_ui_address(f"http://{server.LOOPBACK}:{port}")
            dashboard.update_trial_links(optuna_url, store)
            update_report_links(get_default_directory(), store.ui_address)
        click.echo(f"MLflow: {make_runs_url(store.ui_address, experiment_id)}")
        click.echo(f"Optuna: http://{server.LOOPBACK}:{dashboard_port}\nPress Ctrl-C to stop.")
        while mlflow_process is None or mlflow_process.poll() is None:
            time.sleep(_POLL_SECONDS)
        raise AbsaError(
            f"The MLflow UI exited with status {mlflow_process.returncode}. Run `absa ui` again."
        )


def _check_port_available(host: str, port: int, option_name: str) -> None:
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise AbsaError(
            f"Port {port} can't be used ({cause}). Choose another with {option_name}."
        ) from None
