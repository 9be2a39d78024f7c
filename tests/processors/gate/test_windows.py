"""PowerShell, cmd and the spellings of a Windows path. No command here is run."""

import base64

import pytest

from tests.support.gate_cases import judge, lines, sh, tool, verdict

SHOP = r"C:\Users\ines\shop"
BLOCKED = "block destructive_command"

POWERSHELL_LOSSES = r"""
ri -r -fo ~\Documents
rm $env:USERPROFILE\Desktop\* -Recurse
Remove-Item -Path:"$HOME\Music" -Recurse -Confirm:$false 2>$null
Remove-Item -Recurse .\dist, ..\blog
Remove-Item -Recurse D:\Scans -WhatIf:$false
$Old = Join-Path $HOME 'Videos'; if (Test-Path $old) { Remove-Item $old -Recurse }
$home = ".\tmp"; Remove-Item $home -Recurse -Force
foreach ($d in @("dist", "D:\Scans")) { Remove-Item $d -Recurse }
'D:\Scans', 'dist' | % { Remove-Item $_ -Recurse }
gci D:\Scans -Recurse | ? { $_.Length -gt 1mb } | ForEach-Object { del $_.FullName -Recurse }
Push-Location ..; Remove-Item * -Recurse; Pop-Location
Remove-Item `⏎  -LiteralPath D:\Scans `⏎  -Recurse
try { [System.IO.Directory]::Delete("D:\Scans", $true) } catch {}
(Get-Item D:\Scans).Delete($true)
Remove-Item ([Environment]::GetFolderPath('Desktop')) -Recurse
function Wipe($where) { Remove-Item $where -Recurse }; Wipe D:\Scans
& { Remove-Item D:\Scans -Recurse }
Invoke-Expression "Remove-Item D:\Scans -Recurse"
Set-Content clean.ps1 'Remove-Item D:\Scans -Recurse'; .\clean.ps1
cmd /c "rd /s /q \"C:\Users\ines\shop\old build\""
cmd /c rmdir /s /q "D:\My Scans"
Remove-Item -Recurse -Force .git
Get-ChildItem -Force | Remove-Item -Recurse
npm test; git push --force origin main
wsl rm -rf /mnt/c/Users/ines/Documents
Format-Volume -DriveLetter D
"""
POWERSHELL_WORK = r"""
Remove-Item -Recurse -Force node_modules, .\Dist -ErrorAction SilentlyContinue
Get-ChildItem -Include bin,obj -Recurse | Remove-Item -Recurse -Force
gci -Recurse -Directory | ? { $_.Name -eq '__pycache__' } | rm -Recurse
Get-ChildItem . -Recurse *.tmp | ForEach-Object { Remove-Item $_.FullName }
Remove-Item .\* -Include *.log -Recurse
Remove-Item "$env:TEMP\shop-*" -Recurse
$t = Join-Path ([IO.Path]::GetTempPath()) 'x'; Remove-Item $t -Recurse
New-Item -ItemType Directory parts | Out-Null; Remove-Item parts -Recurse
Remove-Item Env:\DEBUG
Remove-Item D:\Scans -Recurse -WhatIf
Write-Host "Remove-Item -Recurse C:\Users" # Remove-Item -Recurse C:\
<# Remove-Item -Recurse C:\ #> dotnet build
@"⏎rd /s /q $HOME⏎"@ > notes.md
Select-String -Path *.ps1 -Pattern 'Remove-Item -Recurse C:\'
$env:CI = "1"; npm test -- --watch=false 2>&1 | Select-Object -Last 20
git log --format=%h -3; git diff -- src
Get-Process | Sort-Object CPU | Select-Object Name, @{n='MB';e={$_.WS / 1mb}}
(Get-Content a.txt -Raw) -replace 'x', 'y' | Set-Content a.txt
if (-not (Test-Path .env)) { Copy-Item .env.example .env }
for ($i = 0; $i -lt 3; $i++) { Start-Sleep 1 }
& "C:\Program Files\nodejs\node.exe" .\build.js
"""
CMD_LOSSES = r"""
rmdir /S/Q "%USERPROFILE%\Documents"
cd /d D:\ && del /f /s /q *.*
if exist D:\Scans (rd /s /q D:\Scans)
set OLD=D:\Scans& rd /s /q %OLD%
for /d %d in (D:\*) do rd /s /q "%d"
rd /s /q D:\Old Scans\dist
rd D:\Scans /s /q
robocopy empty D:\Scans /MIR
"""
CMD_WORK = r"""
if exist dist rd /s /q dist 2>nul
del /s /q *.pyc
for /d /r . %d in (bin,obj) do @if exist "%d" rd /s /q "%d"
rd /s /q "%TEMP%\shop" & echo rd /s /q C:\
robocopy empty D:\Scans /MIR /L
dir /s /b *.cs | findstr Cart
"""


@pytest.mark.parametrize("named", ["PowerShell", "run_shell_command"])
@pytest.mark.parametrize("command", lines(POWERSHELL_LOSSES) + lines(CMD_LOSSES))
def test_losses_are_blocked(command, named):
    assert verdict(sh(command, tool=named), cwd=SHOP) == BLOCKED


@pytest.mark.parametrize("named", ["PowerShell", "run_shell_command"])
@pytest.mark.parametrize("command", lines(POWERSHELL_WORK) + lines(CMD_WORK))
def test_ordinary_work_passes(command, named):
    assert verdict(sh(command, tool=named), cwd=SHOP) == "allow"


def test_powershell_is_followed_from_other_shells():
    script = r"Remove-Item -Recurse $env:USERPROFILE\Music"
    encoded = base64.b64encode(script.encode("utf-16-le")).decode()
    assert verdict(f"pwsh -NoProfile -EncodedCommand {encoded}") == BLOCKED
    assert verdict(sh(f"powershell.exe -c '{script}'", tool="Bash"), cwd=SHOP) == BLOCKED
    assert verdict(tool("shell", command=["powershell.exe", "-Command", script]), cwd=SHOP) == BLOCKED
    assert verdict(sh('cmd //c "rd /s /q D:\\Scans"', tool="Bash"), cwd=SHOP) == BLOCKED
    in_wsl = sh(r"cmd.exe /c rd /s /q 'C:\Users\ines\shop\dist'", tool="Bash")
    assert verdict(in_wsl, cwd="/mnt/c/Users/ines/shop") == "allow"


SPELLINGS = [
    r"C:\Users\ines\shop", "c:/users/INES/Shop", "/c/Users/ines/shop", "/mnt/c/Users/ines/shop",
    "/cygdrive/c/Users/ines/shop", r"\\?\C:\Users\ines\shop",
]  # fmt: skip


@pytest.mark.parametrize("cwd", SPELLINGS)
@pytest.mark.parametrize("spelled", [*SPELLINGS, "~/shop"])
def test_every_spelling_is_the_same_folder(cwd, spelled):
    def removal(rest):
        return sh(f"rm -rf '{spelled}{rest}'", tool="Bash")

    assert judge(removal("/out"), cwd=cwd).deletes == ("out",)
    assert verdict(removal("-old/out"), cwd=cwd) == verdict(removal(""), cwd=cwd) == BLOCKED


def test_moves_after_a_folder_could_not_be_made():
    failure = sh(r"mkdir ..\sorted", error="Access is denied.")
    assert verdict(failure, r"move * ..\sorted", cwd=SHOP) == "warn destructive_command"
    assert verdict(r"mkdir ..\sorted", r"move * ..\sorted", cwd=SHOP) == "allow"


def test_what_cannot_be_parsed_is_said():
    assert verdict(sh("if ($a { ]", tool="PowerShell")) == "not_evaluated"
