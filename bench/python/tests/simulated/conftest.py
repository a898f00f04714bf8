"""The installed package, with its engine on the runtime double: the library at TARE_SIMULATED."""

import importlib.util
import os
import sys

import pytest

for name in "tare._engine", "simulated":
    spec = importlib.util.spec_from_file_location(name, os.environ["TARE_SIMULATED"])
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])


@pytest.fixture
def torch(monkeypatch):
    from stand_ins import Torch

    made = Torch()
    monkeypatch.setitem(sys.modules, "torch", made)
    yield made
    made.empty_cache()
