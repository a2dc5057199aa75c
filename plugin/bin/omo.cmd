@echo off
rem Starts the omo binary. Never write beside this file: Codex would disable every hook.
setlocal EnableExtensions DisableDelayedExpansion
set "omo_home=%USERPROFILE%\.codex"
if defined CODEX_HOME set "omo_home=%CODEX_HOME%"
for %%h in ("%~dp0..\..\..\..\..\..") do if exist "%%~fh\plugins\cache\sisyphuslabs\omo" set "omo_home=%%~fh"
set "omo_release="
for /f "usebackq" %%r in ("%~dp0release") do if not defined omo_release set "omo_release=%%r"
set "omo_binary=%omo_home%\plugins\data\omo-sisyphuslabs\bin\%omo_release%\omo.exe"
set "omo_verb=%~1"
set "omo_script=%~dp0first-start.ps1"
rem Windows cannot replace a folder that a process stands in, and the server outlasts upgrades.
if "%omo_verb%"=="mcp" cd /d "%omo_home%" 2>nul
if exist "%omo_binary%" goto run

set "omo_shell=%SystemRoot%\System32\WindowsPowerShell\v1.0\powershell.exe"
rem The first call must leave stdin for the binary.
"%omo_shell%" -NoProfile -NonInteractive -ExecutionPolicy Bypass -File "%omo_script%" place <nul
if exist "%omo_binary%" goto run
"%omo_shell%" -NoProfile -NonInteractive -ExecutionPolicy Bypass -File "%omo_script%" stand-in
exit /b %errorlevel%

:run
rem An upgrade or uninstall may remove this file meanwhile. The failing goto then ends the script without a complaint.
"%omo_binary%" %* & if not exist "%~f0" goto _ 2>nul
exit /b %errorlevel%
