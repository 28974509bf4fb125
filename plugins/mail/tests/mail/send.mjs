// Sends the same receipt once for each way of signing in and of encoding. Takes HOST:PORT.

import nodemailer from "nodemailer";

const [host, port] = process.argv[2].split(":");
const password = { user: "anyone", pass: "anything" };

for (const [options, textEncoding] of [
  [{ auth: password, authMethod: "PLAIN" }, "quoted-printable"],
  [{ auth: password, authMethod: "LOGIN", pool: true }, "base64"],
  [{ auth: { type: "OAuth2", user: "anyone", accessToken: "anything" } }, undefined],
]) {
  const transport = nodemailer.createTransport({ host, port: Number(port), ...options });
  await transport.sendMail({
    from: "Bücher <shop@example.test>",
    to: "Ann <Ann@Example.test>",
    bcc: "audit@example.test",
    subject: `Ihre Quittung für ${"schöne Bücher, ".repeat(6)}ありがとう`,
    text: `Grüße, Ann!\n.\n.dot\nSee https://shop.test/orders/7?token=${"a".repeat(90)}&x=1.\n`,
    html: '<p>Grüße <a href="https://shop.test/pay?a=1&amp;b=2">pay</a></p>',
    attachments: [{ filename: "Quittung ä.pdf", content: Buffer.from("%PDF\0\xff", "latin1") }],
    textEncoding,
  });
  transport.close();
}
