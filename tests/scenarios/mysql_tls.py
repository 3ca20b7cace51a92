"""TLS to MySQL, with an authority made for the scenario. Where it is required, nothing is ever sent without it."""
import subprocess
from contextlib import closing

from mysql_relay import Relay
from scenario_servers import PASSWORD
from scenario_world import SELECT, World, also_on_mysql

BOUNDED = {"scan.bounded.mode": "latest-offset"}


def properties(**values: object) -> dict[str, object]:
    return {**BOUNDED, **{f"jdbc.properties.{name}": value for name, value in values.items()}}


def certify(w: World, name: str, subject: str, *more: str) -> None:
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-keyout", f"{name}.key", "-out", f"{name}.pem", "-subj", f"/CN={subject}", *more],
                   cwd=w.folder, check=True, capture_output=True)


def scenario_certificates_are_checked(w: World) -> None:
    certify(w, "authority", "authority")
    certify(w, "stranger", "stranger")
    certify(w, "server", "localhost", "-CA", "authority.pem", "-CAkey", "authority.key",
            "-addext", "subjectAltName=DNS:localhost")
    w.server.restart_with(f"--ssl-cert={w.folder}/server.pem", f"--ssl-key={w.folder}/server.key")
    w.source.create_items(3)
    w.server.admin(f"""DROP USER IF EXISTS careful; CREATE USER careful IDENTIFIED BY '{PASSWORD}' REQUIRE SSL;
                       GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO careful""")

    def table(hostname: str = "localhost", **values: object) -> str:
        return w.cdc(options={"hostname": hostname, "username": "careful", **properties(**values)})

    for accepted in (table(), table("127.0.0.1", sslMode="REQUIRED"), table(sslMode="VERIFY_CA", serverSslCert="authority.pem"),
                     table(sslMode="VERIFY_IDENTITY", serverSslCert="authority.pem")):
        w.expect(w.run(accepted, SELECT))
    w.write("system.sql", f"{table(sslMode='VERIFY_IDENTITY')}; {SELECT}")
    assert "note 1" in w.millrace("run", "system.sql", env={"SSL_CERT_FILE": f"{w.folder}/authority.pem"}).out
    for refused in (table(sslMode="VERIFY_CA"), table(verifyServerCertificate="true"),
                    table(sslMode="VERIFY_CA", serverSslCert="stranger.pem"),
                    table("127.0.0.1", sslMode="VERIFY_IDENTITY", serverSslCert="authority.pem")):
        w.start(refused, SELECT).exits(1, saying="certificate must name its host")
    for plain in (table(sslMode="DISABLED"), table(useSSL="false")):
        w.start(plain, SELECT).exits(1, saying="requires TLS")
    w.start(table(serverSslCert="authority.pem"), SELECT).exits(2, saying="needs sslMode")


@also_on_mysql
def scenario_no_login_to_a_server_without_tls(w: World) -> None:
    w.source.create_items(3)
    w.server.admin("FLUSH PRIVILEGES")  # So that MySQL asks for the password itself, and not for proof of it.
    with closing(Relay(w.server.port)) as relay:
        for required in ({"sslMode": "REQUIRED"}, {"requireSSL": "true"}, {"sslMode": "VERIFY_CA"},
                         {"sslMode": "VERIFY_IDENTITY"}):
            table = w.cdc(options={"port": relay.port, **properties(**required)})
            w.start(table, SELECT).exits(1, saying="does not offer TLS")
        assert relay.links
        assert not relay.sent("reader")
        w.expect(w.run(w.cdc(options={"port": relay.port, **properties(sslMode="PREFERRED")}), SELECT))
        assert relay.sent("reader")
        assert not relay.sent(PASSWORD)
