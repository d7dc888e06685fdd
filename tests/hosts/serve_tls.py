"""serve_tls.py CERTIFICATE KEY: serves a page of PyTorch's index on loopback, with TLS and gzip. Prints the port."""

import gzip
import ssl
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

PAGE = gzip.compress(b'<a href="/cu130/torch-99.0.0%2Bcu130-cp312-cp312-manylinux_2_28_x86_64.whl">')


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(PAGE)))
        self.end_headers()
        self.wfile.write(PAGE)


context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(*sys.argv[1:])
server = HTTPServer(("127.0.0.1", 0), Handler)
server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
