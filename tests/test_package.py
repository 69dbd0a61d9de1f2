import os
import shutil
import subprocess
import sys
import zipfile

from tests.support import ROOT

HEAVY = {"torch", "transformers", "faiss", "onnxruntime", "sqlalchemy", "pydantic", "regex", "yaml"}


def test_the_client_and_its_command_import_nothing_heavy():
    program = (
        "import sys, wraner, wraner.cli.main, wraner.cli.extract;"
        "wraner.Client, wraner.AsyncClient; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "tritonclient.grpc" in loaded
    assert not HEAVY & set(loaded)


def test_a_built_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    ignored = shutil.ignore_patterns(".*", "build", "dist", "runs", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", symlinks=True, ignore=ignored)
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", source], check=True)
    [wheel] = source.glob("dist/*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}

    def python(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert python("-c", "import wraner; print(wraner.__file__)").startswith(str(tmp_path))
    assert '"order number": ["A-77310"]' in python("-m", "wraner", "demo")
