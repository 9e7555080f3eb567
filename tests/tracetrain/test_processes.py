import ipaddress
import subprocess
import sys

SCRIPT = """
import psutil
from tracedata.support.errors import UserError
from tracetrain.hardware import find_hardware
from tracetrain.options import Execution
from tracetrain.runs.processes import run_in_processes

def work(is_main):
    assert find_hardware(Execution()).from_main(is_main)
    if not is_main:
        family = [psutil.Process().parent(), *psutil.Process().parent().children()]
        raise UserError(" ".join(one.laddr.ip for process in family for one in process.net_connections()))
    find_hardware(Execution()).from_main(None)

if __name__ == "__main__":
    try:
        run_in_processes(work, 2)
    except UserError as error:
        print(error)
"""


def test_processes_talk_only_over_loopback_and_pass_on_an_error(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    addresses = subprocess.check_output([sys.executable, script], text=True, timeout=200).split()
    assert addresses
    assert all(ipaddress.ip_address(address).is_loopback for address in addresses)
