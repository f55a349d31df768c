"""login_status.py AGENT ARGS...: lend the agent its login as a run does, and run its command."""

import sys
from threading import Event

from parity.agents.installed import find_agents
from parity.agents.logins import Logins
from parity.agents.room import Room, private_folder

(found,), _ = find_agents([sys.argv[1]], [])
with private_folder() as root:
    room = Room(root, found.program, 300, Event())
    Logins(found.agent, {}).lend(room)
    room.run(*sys.argv[2:])
print(*room.streams.values())
