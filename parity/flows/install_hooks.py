"""install-hooks: make the gate the pre-push hook."""

from parity.console import say
from parity.files import shown
from parity.gate.hook import hook_path, hook_script, write_hook
from parity.gate.pushed import Repository
from parity.gate.steps import gate_steps
from parity.project import find_project


def install_hooks() -> None:
    project = find_project()
    repository = Repository.at(project.root)
    steps = gate_steps(project)  # a gate that cannot run would block every push
    path = hook_path(repository)
    write_hook(path, hook_script(repository))
    say(f"Installed {shown(path)}. Each pushed commit must pass:")
    say("\n".join(f"  {step.name}" for step in steps))
