"""Hydra's conventions: users' own files, the syntax of sweeps, and interpolations."""

import re
import shlex
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pocketzero.conf.compose import configure, literal
from pocketzero.conf.request import ends, read_request
from pocketzero.conf.sweeper import Optuna
from pocketzero.pipeline.cli import main
from pocketzero.pipeline.plan import resolve
from pocketzero.pipeline.plan.interpolation import resolved
from pocketzero.pipeline.sweeps.sweep import named_points
from pocketzero.storage.folder import Folder

NOW = datetime(2031, 2, 3, 9, 5)
FILES = {
    "mine": "game: connect4\nminutes: 3\nteacher: {hidden: [16, 8]}\nrun:\n  dir: é/${game}, b=c",
    "plain": "defaults: [train, {override method: q}, _self_]\ngame: connect4\nfrom: teacher",
    "nets": "defaults: [{net: thin}, _self_]\ngame: oware",
    "net/thin": "# @package _global_\nteacher: {hidden: [8]}",
    "net/wide": "# @package _global_\nteacher: {hidden: [64]}",
    "marked/a": "\ufeff# @package _global_\nseed: 2",
    "learner/slow": "rate: 0.001",
    "experiment/Rates": "\ufeffgame: oware\nhydra: {sweeper: {params: {learner.rate: '0.1,0.2'}}}",
    "dated": "hydra:\n  run:\n    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}",
    "search": """
        defaults: [{override hydra/sweeper: optuna}, {override hydra/sweeper/sampler: tpe}, _self_]
        game: oware
        hydra:
          sweeper:
            sampler: {seed: 7}
            direction: maximize
            storage: null
            n_trials: 5
            params:
              learner.rate: tag(log, interval(0.001, 0.1))
              +net: glob(*)
        """,
    "trials": "hydra: {sweeper: {n_trials: 3, params: {seed: '1,2'}}}",
    "typo": "learner: {rat: 1}",
    "broken": "game: [oware",
    "twice": "seed: 1\nseed: 2",
    "open": "game: ???",
    "chdir": "hydra: {job: {chdir: true}}",
    "loop": "defaults: [loop]",
}


@pytest.fixture(autouse=True)
def files():
    for name, text in FILES.items():
        path = Path("my conf", f"{name}.yaml")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


@pytest.fixture
def shown(capsys):
    def shown(*words):
        main(["train", *words, "--cfg", "job"])
        return yaml.safe_load(capsys.readouterr().out)

    return shown


def test_a_file_stands_between_the_games_defaults_and_the_command_line(shown):
    config = shown("seed=4", "--config-dir", "my conf", "iterations=2", "--config-name=mine.yaml")
    assert (config["seed"], config["iterations"], config["minutes"]) == (4, 2, None)
    assert config["teacher"]["hidden"] == [16, 8]
    assert config["run"]["dir"] == "é/connect4, b=c"
    assert config["learner"]["decay"] == 0.3  # The game's own.
    assert shown("experiment=my conf/mine.yaml")["minutes"] == 3


def test_a_preset_in_a_file_means_what_it_does_on_the_command_line(shown):
    expected = shown("game=connect4", "method=q", "from=teacher")
    assert shown("-cd", "my conf", "-cn", "plain") == expected


def test_what_cfg_prints_reads_back(shown, capsys):
    words = ["game=dandelions", "reference=cmd:sh -c '\\${BOT}'", "tracking.experiment='null'"]
    main(["train", "--settings", *words])
    Path("train.yaml").write_text(capsys.readouterr().out)
    assert shown("-cd", ".") == shown(*words)


def test_users_have_groups_and_experiments_of_their_own(shown):
    request = read_request(["net=glob(*)", "seed=1,2"], True, "my conf", "nets")
    configs = {job: configure(request.overrides(at)) for job, at in named_points(request).items()}
    assert len(configs) == 4
    assert configs["net=thin,seed=1"].teacher.hidden == [8]
    assert configs["net=wide,seed=2"].teacher.hidden == [64]
    assert shown("-cd", "my conf", "+learner=slow")["learner"]["rate"] == 0.001
    assert ends(read_request(["experiment=Rates"], folder="my conf").axes["learner.rate"]) == [
        "0.1",
        "0.2",
    ]


def test_a_search_is_written_as_for_hydras_plugin():
    request = read_request(["hydra.sweeper.n_jobs=1"], folder="my conf", name="search")
    assert request.optuna == Optuna(n_trials=5, n_jobs=1, seed=7)
    assert request.axes["learner.rate"].is_log
    config = configure(request.overrides({"learner.rate": "0.02", "net": "wide"}))
    assert (config.learner.rate, config.teacher.hidden) == (0.02, [64])
    request = read_request(["hydra/sweeper=optuna"], folder="my conf", name="trials")
    assert request.optuna == Optuna(n_trials=3)


@pytest.mark.parametrize(
    ("override", "values"),
    [
        ("encoder=choice(one_hot,scalars)", ["one_hot", "scalars"]),
        ("encoder=glob(*)", ["one_hot", "scalars"]),
        ("device=glob(*,exclude=auto)", ["cpu", "cuda"]),
        ("teacher.hidden=[8,4],[16]", ["[8,4]", "[16]"]),
        ("teacher.hidden=[8,4]", ["[8,4]"]),
        ("cores=range(1,6,2)", ["1", "3", "5"]),
        ("cores=${now:%H},2", ["${now:%H}", "2"]),
        ("cores=sort(3,1)", ["1", "3"]),
        ("reference=é.cpp,mcts", ["é.cpp", "mcts"]),
        ("reference=runs/a:c=1,cmd:./b -x", ["runs/a:c=1", "cmd:./b -x"]),
        ("reference='a:c=1,mean=0'", ["'a:c=1,mean=0'"]),
        ("reference='a:c=1,mean=0','é'", ["a:c=1,mean=0", "é"]),
        ("reference=choice('a:c=1,mean=0', mcts)", ["a:c=1,mean=0", "mcts"]),
        ("from=1.50,bot(2),null", ["1.50", "bot(2)", "null"]),
        ("from=a/${now:%H},b", ["a/${now:%H}", "b"]),
        ("run.dir=a,b", ["a,b"]),
    ],
)
def test_the_values_of_a_sweep(override, values):
    request = read_request(["game=oware", "seed=1,2", override], multirun=True)
    key = override.partition("=")[0]
    jobs = [request.overrides(point) for point in named_points(request).values()]
    found = dict.fromkeys(one for job in jobs for one in job if one.startswith(f"{key}="))
    assert list(found) == [f"{key}={value}" for value in values]


def test_interpolations(monkeypatch):
    monkeypatch.setenv("GAME", "dandelions")
    monkeypatch.setenv("ODD", "é ${seed}")
    words = ["game=${oc.env:GAME}", "run.dir=runs/${game}-${method}-${seed}", "seed=${now:%H%M}"]
    words += ["teacher.hidden=[8,${gate.evals}]", "student.hidden=${teacher.hidden}"]
    overrides, timed = resolved([*words, "from=${oc.env:ODD}"], NOW)
    config = configure(overrides)
    assert (config.run.dir, config.seed) == ("runs/dandelions-q-0905", 905)
    assert config.student.hidden == [8, 64]
    assert config.from_ == "é ${seed}"
    assert timed == {"run.dir", "seed"}


def test_hydras_name_for_the_folder():
    request = read_request([], folder="my conf", name="dated")
    assert resolved(request.overrides({}), NOW).overrides == ["run.dir=outputs/2031-02-03/09-05-00"]


def test_a_run_that_continues_keeps_its_time(monkeypatch):
    request = read_request(["game=oware", "tracking.experiment=${now:%Y}", "seed=2"])
    first = resolve.overrides_of_run(request, NOW)
    assert "tracking.experiment=2031" in first
    monkeypatch.setattr(resolve, "read_state", lambda _: SimpleNamespace(overrides=first))
    assert resolve.overrides_of_run(request, datetime.now()) == first


def test_the_advice_after_ctrl_c_names_the_folder_of_that_time(monkeypatch, capsys):
    folders = []

    def interrupted(overrides, *_):
        folders.append(configure(overrides).run.dir)
        raise KeyboardInterrupt

    monkeypatch.setattr("pocketzero.pipeline.training.train.train", interrupted)
    words = ["train", "game=oware", "run.dir=my \\${runs}/${now:%S.%f}"]
    for _ in range(2):
        with pytest.raises(SystemExit):
            main(words)
        words = shlex.split(capsys.readouterr().err.partition("To continue: pocketzero")[2])
    assert folders[0] == folders[1]
    assert re.fullmatch(r"my \$\{runs\}/\d\d\.\d+", folders[0])


@settings(max_examples=25)
@example("\\${")
@example("${game}\\")
@given(st.text("aé =,'\"\\${}[]():/.*", min_size=1))
def test_any_folder_name_stays_text(name):
    request = read_request([f"run.dir=runs/{literal(name)}", "seed=1,2"], multirun=True)
    overrides = resolved(request.overrides({"seed": "1"}), NOW).overrides
    assert configure(overrides).run.dir == f"runs/{name}"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("encoder=choice(a,b)", "For a sweep, use train -m"),
        ("-m encoder=chioce(a,b)", "cannot read encoder=chioce(a,b)"),
        ("-m reference=choice(é,b)", "Put quotes around"),
        ("-m seed=range(1,5,0)", "cannot read seed=range(1,5,0)"),
        ("-m seed=range(1000000000000)", "more than 1,000 values"),
        ("-m seed=glob(*)", "no list of names"),
        ("-m encoder=glob(x*)", "gives no value"),
        ("-m learner.rate=interval(0.1,1)", "Add hydra/sweeper=optuna"),
        ("-m seed=1,2 run.dir=choice(a,b)", "cannot be swept"),
        ("-m seed=1,2 run.dir=runs/${seed}", "cannot follow what is swept"),
        ("-m experiment=glob(*_inputs)", "cannot be swept"),
        ("run.dir=runs/${gam}", "key 'gam' not found"),
        ("run.dir=runs/${encoder}", "among the settings that have a value"),
        ("run.dir=runs/${game", "write \\${"),
        ("run.dir=${run.dir}", "cannot be resolved"),
        ("run.dir=${hydra:runtime.cwd}", "Unsupported interpolation type hydra"),
        ("-cd . ./net", "such as run.dir=./net"),
        ("~minutes", "give minutes=null"),
        ("--info", "does not take '--info'"),
        ("--config-path x", "does not take '--config-path'"),
        ("--cfg hydra", "invalid choice: 'hydra'"),
        ("hydra/launcher=joblib", "hydra/launcher is not supported. Jobs always run on Ray"),
        ("hydra/sweeper=ax", "hydra/sweeper=ax is not supported"),
        ("hydra.sweeper.n_trials=3", "is for a search"),
        ("-cn search hydra.sweeper.n_trials=0", "a whole number from 1"),
        ("-cn search hydra.sweeper.direction=minimize", "Choose from: maximize"),
        ("-cn search hydra.sweeper.storage=sqlite:///a", "keeps its trials in run.dir"),
        ("-cn search reference=mcts,random", "reference must be the same in all"),
        ("-cn search learner.horizon=interval(0,2)", "learner.horizon needs a number from 0 to 1"),
        ("-cn search learner.decay=tag(log,interval(0,1))", "must be above 0"),
        ("-cn search encoder=interval(0,1)", "is not a number"),
        ("-cn search reference=nobody", "no player 'nobody'"),
        ("-cn search encoder=one_hot,tuples", "no input set 'tuples'"),
        ("-cn nets net=huge", "Could not find 'net/huge'"),
        ("-cn nets +marked=a", "with no byte-order mark"),
        ("-cn mien", "Did you mean mine?"),
        ("-cd nowhere", "needs a folder"),
        ("-cn typo", "typo.yaml or a file that it uses: There is no setting 'learner.rat'"),
        ("-cn broken", "line 1"),
        ("-cn twice", "duplicate key seed"),
        ("-cn chdir", "hydra.job.chdir is not supported"),
        ("-cn loop", "loop.yaml"),
    ],
)
def test_what_is_not_supported_is_named(line, message, capsys, monkeypatch):
    monkeypatch.chdir("my conf")
    with pytest.raises(SystemExit) as stop:
        main(["train", "game=oware", *line.split()])
    assert stop.value.code == 2
    assert message in capsys.readouterr().err
    assert not Path("runs").exists()


def test_a_file_may_leave_a_setting_open(shown, capsys):
    assert shown("-cd", "my conf", "-cn", "open", "game=oware")["game"] == "oware"
    with pytest.raises(SystemExit):
        shown("-cd", "my conf", "-cn", "open")
    assert "game is ???" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cores", "threads", "evals"),
    [
        (["minutes=1"], 2, 1, 100),
        (["minutes=1"], 16, 6, 100),
        (["minutes=1"], 96, 8, 400),
        (["minutes=320"], 2, 1, 400),
        (["iterations=3"], 96, 1, 100),
    ],
)
def test_more_cores_play_more_games_while_the_learner_can_follow(
    monkeypatch, words, cores, threads, evals
):
    monkeypatch.setattr("pocketzero.pipeline.plan.plan.available_cores", lambda: cores)
    plan = resolve.make_plan(["game=oware", "device=cpu", *words], Folder.local("run"), None)
    assert (plan.learner_threads(cores), plan.style(cores).evals) == (threads, evals)
