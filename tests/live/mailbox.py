"""A mail server on loopback, with as much of SMTP (RFC 5321) as a client needs to sign in and send."""

from base64 import b64decode
from email import message_from_bytes, policy
from queue import Queue
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread

PASSWORD = "s3cret-of-the-mail-server"


class _Conversation(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        signed_in = False
        for line in self.rfile:
            verb, reply = line[:4].upper(), b"250 ok"
            if verb == b"EHLO":
                reply = b"250-hello\r\n250 AUTH PLAIN"
            elif verb == b"AUTH":
                signed_in = b64decode(line.split()[2]).decode() == f"\0site\0{PASSWORD}"
                reply = b"235 ok" if signed_in else b"535 no"
            elif verb == b"QUIT":
                reply = b"221 bye"
            elif not signed_in or b"refused@" in line:
                reply = b"550 no"
            elif verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                content = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.received.put(message_from_bytes(content, policy=policy.default))
            self.wfile.write(reply + b"\r\n")


class Mailbox(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Conversation)
        self.received = Queue()
        self.url = f"smtp://site:{PASSWORD}@127.0.0.1:{self.server_address[1]}?tls=false"
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
