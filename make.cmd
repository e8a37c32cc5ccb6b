@echo off
rem On Windows: .\make run, .\make test or .\make package.
setlocal
set launcher=python
py -3 --version >nul 2>&1
if not errorlevel 1 set launcher=py -3
%launcher% "%~dp0packaging\windows\make.py" %*
exit /b %errorlevel%
