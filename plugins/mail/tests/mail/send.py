"""Sends the same receipt once for each way of signing in and of encoding. Takes HOST:PORT."""

import smtplib
import sys
from email.message import EmailMessage

TEXT = (
    "Grüße, Ann!\n.\n.dot\n"
    f"See https://shop.test/orders/7?token={'a' * 90}&x=1.\n"
)
HTML = '<p>Grüße <a href="https://shop.test/pay?a=1&amp;b=2">pay</a></p>'

for mechanism, encoding in [
    ("plain", "quoted-printable"),
    ("login", "base64"),
    ("cram_md5", "8bit"),
]:
    message = EmailMessage()
    message["From"] = "Bücher <shop@example.test>"
    message["To"] = "Ann <Ann@Example.test>"
    message["Bcc"] = "audit@example.test"
    message["Subject"] = "Ihre Quittung für " + "schöne Bücher, " * 6 + "ありがとう"
    message.set_content(TEXT, cte=encoding)
    message.add_alternative(HTML, subtype="html", cte=encoding)
    message.add_attachment(
        b"%PDF\0\xff", maintype="application", subtype="pdf", filename="Quittung ä.pdf"
    )
    with smtplib.SMTP(sys.argv[1], local_hostname="app") as server:
        server.login("anyone", "anything")
    with smtplib.SMTP(sys.argv[1], local_hostname="app") as server:
        server.ehlo()
        server.user, server.password = "anyone", "anything"
        server.auth(mechanism, getattr(server, f"auth_{mechanism}"))
        server.send_message(message)
