"""Certificates for servers on loopback."""

import subprocess


def certify(folder, name, *more):
    files = ["-keyout", f"{name}.key", "-out", f"{name}.pem", "-subj", f"/CN={name}"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    subprocess.run(
        ["openssl", "req", "-x509", *key, *files, *more], cwd=folder, check=True, capture_output=True
    )
    return str(folder / f"{name}.pem"), str(folder / f"{name}.key")
