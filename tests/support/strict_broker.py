"""A front for Mosquitto that holds clients to the Receive Maximum, as HiveMQ does and Mosquitto does not."""

import select
import socket
import socketserver
import threading
from contextlib import suppress

PUBLISH_QOS_1, PUBACK, DISCONNECT, RECEIVE_MAXIMUM_EXCEEDED = 0x32, 0x40, 0xE0, 0x93
LATENCY_S = 0.02


class StrictFront(socketserver.ThreadingTCPServer):
    """Use in a `with` block. The broker behind it announces the limit, as `max_inflight_messages`."""

    daemon_threads = True

    def __init__(self, broker, limit):
        super().__init__(("127.0.0.1", 0), self._relay)
        self.url = f"mqtt://127.0.0.1:{self.server_address[1]}"
        self._behind, self._limit = ("127.0.0.1", broker.port), limit
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def _relay(self, client, *_):
        unanswered = 0
        with suppress(OSError, IndexError), socket.create_connection(self._behind) as broker:
            while unanswered <= self._limit:
                # Answers wait until the client has had its say, as they would over a real network.
                if select.select([client], [], [], LATENCY_S)[0]:
                    broker.sendall(packet := _packet(client))
                    unanswered += packet[0] & 0xF6 == PUBLISH_QOS_1
                    continue
                while select.select([broker], [], [], 0)[0]:
                    client.sendall(packet := _packet(broker))
                    unanswered -= packet[0] == PUBACK
            client.sendall(bytes([DISCONNECT, 2, RECEIVE_MAXIMUM_EXCEEDED, 0]))
            while client.recv(4096):
                pass


def _packet(peer):
    head = peer.recv(2, socket.MSG_WAITALL)
    while head[-1] & 0x80:
        head += bytes([peer.recv(1)[0]])
    length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(head[1:]))
    return head + (peer.recv(length, socket.MSG_WAITALL) if length else b"")
