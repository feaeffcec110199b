"""Runs and sweeps in MLflow: its pages in a real browser, and artifacts on a real S3 store."""

import os
import re
import signal
import socket
import subprocess
from pathlib import Path
from types import SimpleNamespace

import boto3
import pytest
from made_up import MARKUP, released_run
from mlflow import MlflowClient
from playwright.sync_api import expect

from pocketzero.pipeline.plan.resolve import make_plan
from pocketzero.pipeline.reporting import tracking
from pocketzero.pipeline.reporting.events import Message, Reporter
from pocketzero.pipeline.reporting.mlflow_pages import DESCRIPTION_TAG
from pocketzero.pipeline.reporting.mlflow_store import PROCESS_TAG, tracking_uri
from pocketzero.pipeline.reporting.png import draw_chart
from pocketzero.pipeline.reporting.report import write_report
from pocketzero.pipeline.reporting.sweep_tracking import JobResult, SweepTracker
from pocketzero.pipeline.reporting.tracking import Tracker
from pocketzero.storage.folder import Folder
from pocketzero.storage.run import RunState
from s3 import seaweedfs
from support import COMMAND, ROOT, free_port, needs, run

pytestmark = pytest.mark.xdist_group("mlflow")
ELOS = {"weak": -70, f"{MARKUP} *strong*": 90, "middling": -20}  # By the folders of a sweep's jobs.


def opened(path, uri, experiment):
    """Return the plan and the state of a new copy of the released run."""
    folder = released_run(path)
    state = RunState.read(folder)
    tracked = [f"tracking.uri={uri}", f"tracking.experiment={experiment}", "device=cpu"]
    return make_plan([f"run.dir={folder.path}", *tracked], folder, state), state


def mirrored(plan, state, parent=None):
    """Mirror a finished run, and return the messages."""
    events = []
    with Tracker(plan, Reporter(events.append), parent) as tracker:
        tracker.mirror(state)
        tracker.mirror(state, finished=True)
    return [event.text for event in events if isinstance(event, Message)]


def only_run(client, experiment):
    (mirror,) = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
    return mirror


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    needs("weed")
    with seaweedfs(tmp_path_factory.mktemp("store")) as variables:
        yield variables


@pytest.fixture(scope="module")
def ui(tmp_path_factory, store):
    """Serve a database that holds a sweep. It is also the server that the other tests track to."""
    home = tmp_path_factory.mktemp("home")
    uri = str(home / "runs/mlflow.db")
    plans = [opened(home / name, uri, "swept") for name in ELOS]
    folder = Folder.local(home / "sweep")
    with SweepTracker(plans[0][0].config, "swept", "id", folder, Reporter(print)) as sweep:
        for evals, (plan, state) in enumerate(plans, 501):
            config = plan.folder.read("config.yaml").decode()
            config = re.sub(r"(selfplay:\n  evals:) \d+", rf"\1 {evals}", config)
            plan.folder.write("config.yaml", config.encode())
            write_report(plan.folder)
            draw_chart(plan, state)
            assert mirrored(plan, state, sweep.run_id) == []
        jobs = [JobResult(Folder.local(home / name), {"elo": elo}) for name, elo in ELOS.items()]
        sweep.publish(jobs, {"ratings.csv": b"job,elo"}, "The standings.")
    with subprocess.Popen(
        [*COMMAND, "ui", "--port", str(free_port())],
        cwd=home,
        env=os.environ | store,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            address = re.search(r"http://127.0.0.1:\d+", server.stderr.readline())[0]
            client = MlflowClient(tracking_uri(uri))
            yield SimpleNamespace(address=address, home=home, database=uri, client=client)
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.stderr.read()


def test_the_ui_opens_on_a_sweep_by_strength_and_leads_to_a_runs_bot_and_report(ui, browser):
    context = browser.new_context(viewport={"width": 1440, "height": 860})
    context.set_default_timeout(120_000)
    tab = context.new_page()
    tab.goto(ui.address)
    strongest = max(ELOS, key=ELOS.get)
    for column, values in {
        "metrics.`strength/sweep_elo`": ["90", "-20", "-70"],
        "params.`selfplay.evals`": ["502", "503", "501"],
    }.items():
        for row, value in enumerate(values):
            expect(tab.locator(f'[row-index="{row}"] [col-id="{column}"]')).to_have_text(value)
    tab.screenshot(path=ROOT / "build/screenshots/mlflow-sweep.png")

    tab.get_by_role("link", name=strongest).click()
    description = tab.get_by_test_id("note-editor-preview-content")
    expect(description).to_contain_text(f"{strongest}/bot.cpp")
    expect(description).to_contain_text("too short to tell")
    expect(description.locator("img")).to_have_js_property("naturalWidth", 770)
    expect(description.locator("img")).to_be_in_viewport(ratio=1)
    links = description.get_by_role("link")
    for index in range(3):
        expect(links.nth(index)).to_be_in_viewport()
    tab.screenshot(path=ROOT / "build/screenshots/mlflow-run.png")

    bot, report, charts = links.evaluate_all("links => links.map(link => link.href)")
    tab.goto(report)
    expect(tab.frame_locator("iframe").get_by_text("Where is the bot?")).to_be_visible()
    tab.goto(charts)
    sections = r"strength\(\d.*throughput\(\d.*training\(\d.*Model metrics\(\d"
    expect(tab.locator("body")).to_have_text(re.compile(sections, re.DOTALL))
    assert context.request.get(bot).body() == (ui.home / strongest / "bot.cpp").read_bytes()

    tab.goto(f"{ui.address}/#/experiments")
    tab.get_by_role("link", name="swept").click()
    expect(tab.get_by_role("link", name="sweep", exact=True)).to_be_visible()
    context.close()


@pytest.fixture
def s3_user(store, monkeypatch):
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)  # It would keep another test's keys.
    for name, value in store.items():
        monkeypatch.setenv(name, value)


def test_a_server_that_keeps_artifacts_on_s3_gets_the_bot(ui, s3_user):
    ui.client.create_experiment("on S3", "s3://runs/mlflow")
    assert mirrored(*opened("run", ui.address, "on S3")) == []
    mirror = only_run(ui.client, "on S3")
    assert (mirror.info.status, mirror.data.metrics["iteration"]) == ("FINISHED", 3)
    key = f"mlflow/{mirror.info.run_id}/artifacts/bot.cpp"
    kept = boto3.Session().client("s3").get_object(Bucket="runs", Key=key)["Body"].read()
    assert kept == Path("run/bot.cpp").read_bytes()


def test_a_run_finishes_and_says_why_if_s3_refuses_its_artifacts(ui, store, s3_user, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    # MLflow keeps one client for each endpoint that it is told of.
    monkeypatch.setenv("MLFLOW_S3_ENDPOINT_URL", store["AWS_ENDPOINT_URL"])
    ui.client.create_experiment("refused", "s3://runs/refused")
    (message,) = mirrored(*opened("run", ui.address, "refused"))
    assert "cannot store files in s3://runs/refused" in message
    assert "SignatureDoesNotMatch" in message
    assert only_run(ui.client, "refused").info.status == "FINISHED"


def test_a_silent_store_does_not_hold_back_the_status(ui, s3_user, monkeypatch):
    monkeypatch.setattr(tracking, "INTERRUPTED_PATIENCE", 5)
    ui.client.create_experiment("silent", "s3://runs/silent")
    plan, state = opened("run", ui.database, "silent")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("MLFLOW_S3_ENDPOINT_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        silent.settimeout(60)
        with pytest.raises(KeyboardInterrupt), Tracker(plan, Reporter(print)) as tracker:
            tracker.mirror(state)
            upload, _ = silent.accept()
            raise KeyboardInterrupt
        assert only_run(ui.client, "silent").info.status == "KILLED"
        upload.close()


def test_a_run_whose_process_has_died_is_ended_by_the_next_one(ui):
    with subprocess.Popen(["true"]) as dead:
        pass
    here = socket.gethostname()
    processes = f"{dead.pid}@{here}", f"{os.getpid()}@{here}", f"{dead.pid}@another-{here}"
    number = ui.client.create_experiment("died", Path("artifacts").absolute().as_uri())
    ids = [ui.client.create_run(number, tags={PROCESS_TAG: one}).info.run_id for one in processes]
    mirrored(*opened("run", ui.database, "died"))
    assert [ui.client.get_run(one).info.status for one in ids] == ["KILLED", "RUNNING", "RUNNING"]


def test_a_new_bot_ends_a_new_mirror_and_keeps_the_users_notes(ui):
    plan, state = opened("run", ui.database, "distilled")
    with Tracker(plan, Reporter(print)) as tracker:
        tracker.mirror_bot(state)
    mirror = only_run(ui.client, "distilled")
    assert mirror.info.status == "FINISHED"
    noted = mirror.data.tags[DESCRIPTION_TAG] + "\n\nMy best so far."
    ui.client.set_tag(mirror.info.run_id, DESCRIPTION_TAG, noted)
    mirrored(plan, state)
    assert only_run(ui.client, "distilled").data.tags[DESCRIPTION_TAG] == noted


def test_a_stopped_sweep_is_killed(ui):
    plan, _ = opened("run", ui.database, "stopped")
    sweep = SweepTracker(plan.config, "stopped", "id", Folder.local("sweep"), Reporter(print))
    with pytest.raises(KeyboardInterrupt), sweep:
        assert only_run(ui.client, "stopped").info.status == "RUNNING"
        raise KeyboardInterrupt
    assert only_run(ui.client, "stopped").info.status == "KILLED"


def test_the_ui_refuses_a_file_that_is_no_database():
    Path("notes.db").write_text("These are my notes, and no database.")
    done = run("ui", "--uri", "notes.db", "--port", free_port(), status=2)
    assert "MLflow cannot open its store" in done.stderr
