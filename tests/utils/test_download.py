import hashlib
import io
import json
import sys
import sysconfig
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pooch
import pytest

from absa.features import gensim_build
from absa.utils.conda_packages import CondaPackage
from absa.utils.download import DownloadError, download_file
from absa.utils.errors import AbsaError

CONTENT = bytes(range(256)) * 4000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(monkeypatch):
    """Serves `responses` in order. Each is a status, a body and the declared Content-Length."""
    responses = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, length = responses.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    with HTTPServer(("127.0.0.1", 0), Handler) as http_server:
        threading.Thread(target=http_server.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(
            url=f"http://127.0.0.1:{http_server.server_port}", responses=responses
        )
        http_server.shutdown()


def make_response(body=b"", status=200):
    return status, body, len(body)


@pytest.mark.parametrize(
    "failure",
    [
        make_response(status=503),
        make_response(status=429),
        make_response(CONTENT[::-1]),
        (200, CONTENT[:600_000], len(CONTENT)),
    ],
    ids=["unavailable", "rate-limited", "corrupt", "truncated"],
)
def test_transient_failure_is_retried_and_each_byte_is_reported_once(server, tmp_path, failure):
    server.responses += [failure, make_response(CONTENT)]
    amounts = []
    download_file(server.url, tmp_path / "file", len(CONTENT), SHA256, amounts.append)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [CONTENT]
    assert sum(amounts) == len(CONTENT)
    assert len(amounts) > 1


@pytest.mark.parametrize(
    ("response", "request_count", "cause"),
    [
        (make_response(status=404), 1, "HTTP status 404"),
        (make_response(status=500), 3, "HTTP status 500"),
        (make_response(b"other"), 3, f"checksum is not {SHA256}"),
        (make_response(bytes(11)), 1, "limit of 10 bytes"),
    ],
)
def test_permanent_failure_leaves_no_file(server, tmp_path, response, request_count, cause):
    server.responses += [response] * 4
    with pytest.raises(DownloadError, match=cause):
        download_file(server.url, tmp_path / "file", 10, SHA256)
    assert len(server.responses) == 4 - request_count
    assert not list(tmp_path.iterdir())


def test_pooch_logging_is_suppressed_only_during_the_download(
    server, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(pooch.get_logger(), "handlers", [caplog.handler])
    server.responses.append(make_response(CONTENT))
    download_file(server.url, tmp_path / "file", len(CONTENT), SHA256)
    pooch.get_logger().info("after the download")
    assert caplog.messages == ["after the download"]


def make_conda_archive(files):
    tar_buffer, zip_buffer = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=tar_buffer, mode="w:zst") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    with zipfile.ZipFile(zip_buffer, "w") as archive:
        archive.writestr("metadata.json", json.dumps({"conda_pkg_format_version": 2}))
        for component in ("info", "pkg"):
            archive.writestr(f"{component}-gensim.tar.zst", tar_buffer.getvalue())
    return zip_buffer.getvalue()


@pytest.fixture
def gensim_archive(server, tmp_path, monkeypatch):
    """Hides any gensim, and pins an archive at `server` as the build for this platform."""
    archive = make_conda_archive({"site-packages/gensim/__init__.py": "import gensim_dependency"})
    checksum = hashlib.sha256(archive).hexdigest()
    package = CondaPackage("noarch", "gensim.conda", len(archive), checksum)
    builds = {sysconfig.get_config_var("SOABI"): (package, "site-packages")}
    monkeypatch.setattr(gensim_build, "_BUILDS", builds)
    monkeypatch.setattr(CondaPackage, "url", server.url)
    monkeypatch.setenv("ABSA_PIPELINES", str(tmp_path / "downloads"))
    # These may share a directory with an installed gensim.
    for module in ("rattler.package_streaming", "requests"):
        __import__(module)
    search_path = [entry for entry in sys.path if not Path(entry, "gensim").exists()]
    monkeypatch.setattr(sys, "path", search_path)
    with patch.dict(sys.modules, gensim_dependency=SimpleNamespace()):
        sys.modules.pop("gensim", None)
        yield archive


def test_gensim_is_downloaded_once_and_its_version_is_known_beforehand(server, gensim_archive):
    assert gensim_build.get_gensim_version() == gensim_build.GENSIM_VERSION
    server.responses += [make_response(gensim_archive)] * 2
    for _ in range(2):
        gensim_build.ensure_gensim()
        # The next iteration starts as a new process does.
        module, directory = sys.modules.pop("gensim"), sys.path.pop()
        assert Path(module.__file__) == Path(directory, "gensim", "__init__.py")
    assert len(server.responses) == 1


def test_installed_gensim_takes_precedence(gensim_archive, tmp_path):
    (tmp_path / "gensim.py").touch()
    (tmp_path / "gensim-9.0.dist-info").mkdir()
    (tmp_path / "gensim-9.0.dist-info" / "METADATA").write_text("Name: gensim\nVersion: 9.0\n")
    sys.path.append(str(tmp_path))
    gensim_build.ensure_gensim()
    assert not (tmp_path / "downloads").exists()
    assert gensim_build.get_gensim_version() == "9.0"


def test_failed_gensim_download_names_the_directory_to_copy(server, gensim_archive, tmp_path):
    server.responses.append(make_response(status=404))
    with pytest.raises(AbsaError, match=f"(?s)404.*copy .* to {tmp_path / 'downloads'}.gensim-"):
        gensim_build.ensure_gensim()
    assert not [path for path in (tmp_path / "downloads").iterdir() if path.is_dir()]


def test_gensim_build_that_cannot_be_imported_gets_advice(server, gensim_archive):
    server.responses.append(make_response(gensim_archive))
    del sys.modules["gensim_dependency"]
    for _ in range(2):
        with pytest.raises(AbsaError, match=r"(?s)gensim_dependency.*conda install"):
            gensim_build.ensure_gensim()


def test_platform_without_a_gensim_build_gets_advice(gensim_archive, monkeypatch):
    monkeypatch.setattr(gensim_build, "_BUILDS", {"cpython-314-other": None})
    with pytest.raises(AbsaError, match=r"(?s)for cpython-314-other, but .*conda install"):
        gensim_build.ensure_gensim()
    assert gensim_build.get_gensim_version() is None
