"""The image's health check. It imports little, since it runs twice a minute."""

import os
import sys
from http.client import HTTPConnection

if __name__ == "__main__":
    gateway = HTTPConnection("127.0.0.1", int(os.environ["EDGEWATCH_PORT"]), timeout=10)
    gateway.request("GET", "/health")
    sys.exit(gateway.getresponse().status != 200)
