"""The Optuna dashboard, and the links from its trials to their MLflow runs."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from socketserver import ThreadingMixIn
from typing import Any, override
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import optuna
import optuna_dashboard

from absa.studies.storage import load_trial, open_storage
from absa.studies.trial import RUN_ID_ATTRIBUTE, RUN_LINK_ATTRIBUTE
from absa.studies.verbosity import suppress_info_logs
from absa.tracking.server import LOOPBACK
from absa.tracking.store import Store
from absa.tracking.ui import replace_ui_address

# The study's user attribute with the MLflow UI address that its trials' notes link to.
_UI_ADDRESS_ATTRIBUTE = "mlflow_ui"


class _ThreadingServer(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _QuietRequestHandler(WSGIRequestHandler):
    @override
    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing: the dashboard's polling requests would flood the terminal."""


@contextmanager
def serve_dashboard(url: str, port: int) -> Iterator[None]:
    """Serve the dashboard for the Optuna storage `url` on the loopback `port` within the block."""
    app = optuna_dashboard.wsgi(open_storage(url))
    with (
        suppress_info_logs(),
        make_server(LOOPBACK, port, app, _ThreadingServer, _QuietRequestHandler) as server,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def update_trial_links(url: str, store: Store) -> None:
    """Point the notes of the trials in the Optuna storage `url` at the current UI of `store`."""
    storage, address = open_storage(url), store.ui_address
    for name in optuna.get_all_study_names(storage):
        study = optuna.load_study(study_name=name, storage=storage)
        has_address_changed = study.user_attrs.get(_UI_ADDRESS_ATTRIBUTE, address) != address
        # A finished trial's attributes are immutable, so RUN_LINK keeps its original address.
        outdated_trials = [
            trial
            for trial in study.get_trials(deepcopy=False)
            if RUN_LINK_ATTRIBUTE in trial.user_attrs
            and (
                has_address_changed
                or not trial.user_attrs[RUN_LINK_ATTRIBUTE].startswith(f"{address}/")
            )
        ]
        if outdated_trials:
            study.set_user_attr(_UI_ADDRESS_ATTRIBUTE, address)
        for frozen_trial in outdated_trials:
            trial = load_trial(study, url, frozen_trial.number)
            note = optuna_dashboard.get_note(trial)
            new_note = replace_ui_address(note, address)
            # Several tracking stores may share one Optuna storage.
            if new_note != note and store.find_run(frozen_trial.user_attrs[RUN_ID_ATTRIBUTE]):
                optuna_dashboard.save_note(trial, new_note)
