"""The kinds of program that can be a target. Native comes last, and takes what is left."""

from parity.targets.runtimes.native import NativeRuntime
from parity.targets.runtimes.node import NodeRuntime
from parity.targets.runtimes.python import PythonRuntime

RUNTIMES = (NodeRuntime(), PythonRuntime(), NativeRuntime())
