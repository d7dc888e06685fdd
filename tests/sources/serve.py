"""Serves the working folder on loopback, and prints the port. Like PyTorch's index, it says 403 for what /whl lacks."""

from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Handler(SimpleHTTPRequestHandler):
    def send_error(self, code, *details):
        super().send_error(403 if "/whl/" in self.path else code, *details)


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
