import socket

from paarvai.cli.serve import select_address
from tests.browser.driver import find_free_port


def test_restart_prefers_the_last_port_unless_it_is_taken(workspace):
    def select_port():
        return select_address(workspace, "127.0.0.1", ports)[1]

    with socket.create_server(("127.0.0.1", 0)) as other_program:
        ports = [other_program.getsockname()[1], find_free_port()]
        assert select_port() == ports[1]
    assert select_port() == ports[1]
    with socket.create_server(("127.0.0.1", ports[1])):
        assert select_port() == ports[0]
