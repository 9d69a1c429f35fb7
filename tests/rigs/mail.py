"""A mail server on loopback that demands STARTTLS and a login, and keeps what it is sent."""

import base64
import email
import email.policy
import socketserver
import ssl
import threading

from rigs.broker import certificate

PASSWORD = "only for tests"


class _Session(socketserver.StreamRequestHandler):
    def handle(self):
        secure = known = False
        self._say("220 ready")
        while line := self.rfile.readline().decode().strip():
            verb = line.split()[0].upper()
            if verb == "EHLO":
                self._say("250-hello\r\n250 " + ("AUTH PLAIN" if secure else "STARTTLS"))
            elif verb == "STARTTLS":
                self._say("220 go on")
                self.request, secure = self.server.tls.wrap_socket(self.request, server_side=True), True
                self.setup()
            elif verb == "AUTH":
                known = base64.b64decode(line.split()[2]).decode().endswith(f"\0{PASSWORD}")
                self._say("235 welcome" if known else "535 wrong")
            elif verb == "DATA" and known:
                self._say("354 go on")
                raw = b"".join(iter(lambda: self.rfile.readline() or b".\r\n", b".\r\n"))
                mail = email.message_from_bytes(raw, policy=email.policy.default)
                self.server.mails.append((mail["Subject"], mail.get_body(["plain"]).get_content()))
                self._say("250 kept")
            else:
                self._say("221 bye" if verb == "QUIT" else "250 fine" if known else "530 log in first")

    def _say(self, text):
        self.request.sendall(f"{text}\r\n".encode())


class MailServer(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Session)
        self.port, self.mails = self.server_address[1], []
        """Each a subject and a text."""
        self.certificate, key = certificate(folder, "mail")
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self.certificate, key)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def text_of(self, subject):
        return "".join(text for found, text in list(self.mails) if found == subject)
