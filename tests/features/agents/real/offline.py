"""offline.py LOG COMMAND...: in a new network namespace, serve the scripted model and run."""

import fcntl
import os
import socket
import struct
import sys
from http.server import ThreadingHTTPServer
from threading import Thread

from scripted_model import ScriptedModel

PORT = 8400  # free, as the namespace is new
SIOCSIFFLAGS, IFF_UP = 0x8914, 1

if (interfaces := [name for _, name in socket.if_nameindex()]) != ["lo"]:
    sys.exit(f"refusing to run an agent with the interfaces {interfaces}")
with socket.socket() as control:
    fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
ScriptedModel.log = sys.argv[1]
model = ThreadingHTTPServer(("127.0.0.1", PORT), ScriptedModel)
ended, alive = os.pipe()
if os.fork():
    os.set_inheritable(alive, True)  # the model ends when the command closes it
    os.execv(sys.argv[2], sys.argv[2:])
os.close(alive)
for stream in 1, 2:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
Thread(target=model.serve_forever, daemon=True).start()
os.read(ended, 1)
os._exit(0)
