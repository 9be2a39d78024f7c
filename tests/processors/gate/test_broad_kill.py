import pytest

from tests.support.gate_cases import judge, lines, verdict, write

BROAD = r"""
pkill node
pkill -TERM -f python3.12
sudo pkill --signal KILL -x ruby
pkill -f 'vite|node'
pkill -f '^/usr/bin/python3'
pkill -f server || true
pkill -f .
pkill -u ines
pkill -9 -u "$USER" java
killall -9 shopd chrome
killall "Google Chrome"
killall -s KILL postgres
ssh build 'killall java'
for name in node ruby; do pkill $name; done
python -c 'import os; os.system("pkill node")'
kill -9 $(pidof java)
kill `pgrep node`
pgrep -f ruby | xargs -r kill
pgrep -af python | grep -v shop | awk '{print $1}' | xargs kill
pgrep -u ines java | tr '\n' ' ' | xargs kill
pids=$(pgrep node); echo "$pids"; kill $pids
for pid in $(pgrep python); do kill -9 "$pid"; done
pgrep node | while read pid; do kill $pid; done
ps -ef | grep '[n]ode' | grep -v grep | cut -c10-15 | xargs kill
kill $(ps aux | grep -E 'php|shopd' | awk '{print $2}')
ps ax | awk '/python/ && !/awk/ {print $1}' | xargs -I{} kill {}
ps -C node -o pid= | xargs kill
ps -u ines -o pid= | xargs kill
taskkill /im python.exe /f /t
taskkill //F //IM chrome.exe
cmd /c "taskkill /F /IM java*"
taskkill /F /FI "IMAGENAME eq node.exe"
wmic process where "name='node.exe'" delete
Stop-Process -Name shopd,node -Force
kill -Name dotnet
Get-Process node -ErrorAction SilentlyContinue | Stop-Process -Force
powershell -Command "Get-Process -Name python* | kill"
Get-Process | Where-Object { $_.ProcessName -eq "node" } | Stop-Process
Get-Process node | ForEach-Object { Stop-Process -Id $_.Id }
"""

NARROW = r"""
kill -9 4312
kill %1
pkill shopd
pkill -f "node server.js"
pkill -f 'python.*manage.py runserver'
pkill -f ./bin/server
pkill -P 4312 node
pkill -F app.pid
pkill -0 node
pkill --help
killall -l
docker exec shop pkill node
fuser -k 3000/tcp
lsof -ti :3000 | xargs kill
pgrep node; kill $(lsof -ti :3000)
pgrep node; kill $(cat app.pid)
pgrep node; kill 4312
node app.js & pgrep node; kill $!
kill $(pgrep -f 'node app.js')
node app.js & pid=$!; ps aux | grep node; kill $pid
kill $(pgrep -f worker.py)
ps aux | grep node | grep shop.js | awk '{print $2}' | xargs kill
ps aux | awk '/shop.js/ {print $2}' | xargs kill
ps --ppid 4312 -o pid= | xargs kill
pgrep -l node; ps aux | grep java
git commit -m "Stop using pkill node"
taskkill /PID 4312 /T /F
taskkill /IM shopd.exe
taskkill /IM node.exe /FI "WINDOWTITLE eq shop"
wmic process where processid=4312 delete
Stop-Process -Id 4312
Stop-Process -Name node -WhatIf
Get-Process node; Stop-Process -Id 4312
Get-Process -Id 4312 | Stop-Process
Get-Process node | Where-Object { $_.CommandLine -like "*shop.js*" } | Stop-Process
"""


@pytest.mark.parametrize("command", lines(BROAD))
def test_a_broad_name_warns(command):
    assert verdict(command) == "warn broad_kill"


@pytest.mark.parametrize("command", lines(NARROW))
def test_a_pid_a_port_or_a_script_passes(command):
    assert verdict(command) == "allow"


def test_a_script_warns_when_it_is_run():
    script = write("stop.sh", "#!/bin/sh\nkillall node\n")
    assert (verdict(script), verdict(script, "sh stop.sh")) == ("allow", "warn broad_kill")


def test_the_agent_is_told_what_would_end_and_what_to_do():
    guidance = judge("ps aux | grep java | awk '{print $2}' | xargs kill").guidance
    assert "every process that matches `java`" in guidance
    assert "its pid" in guidance
