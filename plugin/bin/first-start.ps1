# Run by omo.cmd while there is no binary. It sets omo_home, omo_release, omo_binary and omo_verb.
# The MCP entry runs without approval, so it may only copy a bundle's checked binary.
# Keep this file ASCII: Windows PowerShell reads it in the local code page.
param([ValidateSet('place', 'stand-in')] [string] $Stage)

$ErrorActionPreference = 'Stop'
$utf8 = [Text.UTF8Encoding]::new($false)
$binary = $env:omo_binary
$data = [IO.Path]::Combine($env:omo_home, 'plugins', 'data', 'omo-sisyphuslabs')
$logs = [IO.Path]::Combine($data, 'bootstrap')
$buildLog = [IO.Path]::Combine($logs, 'build.log')
$buildLock = [IO.Path]::Combine($logs, 'build.lock')
$failed = [IO.Path]::Combine($logs, "build-failed-$env:omo_release")
$launcher = [IO.Path]::Combine($PSScriptRoot, 'omo.cmd')
$releaseFile = [IO.Path]::Combine($PSScriptRoot, 'release')
$again = "& '" + ($launcher -replace "['\u2018-\u201b]", '$0$0') + "' bootstrap"

# As ASCII, which no code page can garble.
function ConvertTo-JsonString([string] $text) {
    '"' + [regex]::Replace($text, '[^ !#-\[\]-~]', { '\u{0:x4}' -f [int] $args[0].Value[0] }) + '"'
}

function Send-Line([string] $line) { [Console]::Out.Write("$line`n") }
function Send-Notice([string] $text) { Send-Line ('{"systemMessage":' + (ConvertTo-JsonString $text) + '}') }

function Write-Transcript([string] $text) {
    $now = [DateTime]::UtcNow.ToString('s') + 'Z'
    $null = [IO.Directory]::CreateDirectory($logs)
    [IO.File]::AppendAllText([IO.Path]::Combine($logs, 'ps-bootstrap.log'), "$now $text`n", $utf8)
}

function New-Fault($reason, $detail, $hint = $again) { @{ Reason = $reason; Detail = $detail; Hint = $hint } }

function Write-Fault($fault) {
    $detail = '"' + ($fault.Detail -replace '[\\"]', '\$0' -replace '[\x00-\x1f]', ' ') + '"'
    # A log that cannot be written must not hide the fault from the user.
    try { Write-Transcript "degraded component=binary reason=$($fault.Reason) detail=$detail hint=$($fault.Hint)" } catch {}
}

# A local marketplace is used in place; Codex clones any other.
function Find-Marketplace {
    $config = [IO.Path]::Combine($env:omo_home, 'config.toml')
    $ours = $false
    foreach ($line in $(if ([IO.File]::Exists($config)) { [IO.File]::ReadAllLines($config) })) {
        if ($line -match '^\s*\[') { $ours = $line -match '^\s*\[\s*marketplaces\s*\.\s*"?sisyphuslabs"?\s*\]' }
        if (-not $ours -or $line -notmatch '^\s*source\s*=\s*(?:''([^'']*)''|"((?:[^"\\]|\\.)*)")') { continue }
        $folder = if ($Matches[1]) { $Matches[1] } else { $Matches[2] -replace '\\(.)', '$1' }
        $folder = $folder -replace '^\\\\\?\\UNC\\', '\\' -replace '^\\\\\?\\'
        if ($folder -match '^([a-z]:)?[\\/]' -and [IO.Directory]::Exists("$folder/plugin")) { return $folder }
    }
    [IO.Path]::Combine($env:omo_home, '.tmp', 'marketplaces', 'sisyphuslabs')
}

function Get-Sha256($file) {
    [BitConverter]::ToString([Security.Cryptography.SHA256]::Create().ComputeHash([IO.File]::ReadAllBytes($file))) -replace '-'
}

# Returns nothing if the program succeeds. Its output goes to $log, with no decoding that could fail.
function Invoke-Program($program, $arguments, $folder, $log) {
    $start = [Diagnostics.ProcessStartInfo]::new($program, $arguments)
    $start.WorkingDirectory = $folder
    $start.UseShellExecute = $false
    $start.RedirectStandardOutput = $start.RedirectStandardError = $true
    try { $process = [Diagnostics.Process]::Start($start) } catch { return $_.Exception.GetBaseException().Message }
    $null = $process.StandardOutput.BaseStream.CopyToAsync([IO.Stream]::Null)
    $process.StandardError.BaseStream.CopyTo($log)
    $process.WaitForExit()
    if ($process.ExitCode) { 'exit code 0x{0:x}' -f $process.ExitCode }
}

# These three return a fault, or nothing. The copy is what gets hashed.
function Copy-Binary($source, $expected) {
    $staged = [IO.Path]::Combine($data, 'bin', ".staged.$PID.exe")
    try {
        $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($binary))
        [IO.File]::Copy($source, $staged, $true)
        if ($expected -and (Get-Sha256 $staged) -ne $expected) {
            $detail = "$source is not the binary that this plugin names; fetch the bundle again"
            return New-Fault 'sha256-mismatch' $detail 'codex plugin add omo@sisyphuslabs'
        }
        $said = Invoke-Program $staged '--version' $data ([IO.Stream]::Null)
        if ($said) { return New-Fault 'cannot-run' "$source does not run here: $said" }
        # A virus scanner holds a program for a moment after it has run, and another session may get there first.
        for ($try = 1; -not [IO.File]::Exists($binary); $try++) {
            try { [IO.File]::Move($staged, $binary) } catch { if ($try -eq 50) { throw }; [Threading.Thread]::Sleep(100) }
        }
    } catch {
        New-Fault 'write-failed' "cannot write ${binary}: $($_.Exception.GetBaseException().Message)"
    } finally {
        try { [IO.File]::Delete($staged) } catch {}
    }
}

function Copy-FromBundle {
    # Windows on Arm also runs x64 programs.
    $platforms = @(if ($env:PROCESSOR_ARCHITECTURE -eq 'ARM64') { 'win32-arm64' }) + 'win32-x64'
    foreach ($platform in $platforms) {
        $source = [IO.Path]::Combine($marketplace, 'dist', $platform, 'omo.exe')
        foreach ($line in [IO.File]::ReadAllLines($releaseFile)) {
            if ($line -match "^(\w+)  $platform$" -and [IO.File]::Exists($source)) { return Copy-Binary $source $Matches[1] }
        }
    }
    $detail = "the marketplace at $marketplace has no omo binary for $($platforms[0]) and no source to build one from"
    New-Fault 'no-binary' $detail 'codex plugin marketplace upgrade sisyphuslabs'
}

function Build-Binary {
    if (-not $cargo) { return $noCargo }
    $lock = Lock-Build
    if (-not $lock) { return New-Fault 'build-failed' "another build is running, or $logs cannot be written" }
    [Console]::Error.WriteLine("Building omo $env:omo_release; this takes a few minutes.")
    Write-Transcript "building omo $env:omo_release from source"
    if (-not $env:CARGO_TARGET_DIR) { $env:CARGO_TARGET_DIR = [IO.Path]::Combine($data, 'build') }
    $log = [IO.FileStream]::new($buildLog, 'Create', 'Write', 'Read', 1)
    # From the marketplace's folder, so that no project's cargo settings apply.
    $said = Invoke-Program $cargo 'build --release --locked --bin omo' $marketplace $log
    $log.Dispose()
    $fault = if ($said) { New-Fault 'build-failed' "cargo failed with $said; its output is in $buildLog" }
    else { Copy-Binary ([IO.Path]::Combine($marketplace, $env:CARGO_TARGET_DIR, 'release', 'omo.exe')) }
    if ($fault) { [IO.File]::WriteAllText($failed, '') } else { [IO.File]::Delete($failed) }
    $lock.Dispose()
    $fault
}

# Returns nothing while another process builds.
function Lock-Build {
    try {
        $null = [IO.Directory]::CreateDirectory($logs)
        [IO.File]::Open($buildLock, 'OpenOrCreate', 'Write', 'None')
    } catch {}
}

function Start-Build {
    if ([IO.File]::GetLastWriteTimeUtc($failed) -gt [DateTime]::UtcNow.AddHours(-1)) {
        return New-Fault 'build-failed' "the last build failed; its output is in $buildLog"
    }
    if (-not $cargo) { Write-Fault $noCargo; return $noCargo }
    $lock = Lock-Build
    if (-not $lock) { return }
    $lock.Dispose()
    # Through the Windows shell, which hands on none of the hook's pipes.
    $start = [Diagnostics.ProcessStartInfo]::new($launcher, 'bootstrap')
    $start.WorkingDirectory = $env:omo_home
    $start.UseShellExecute = $true
    $start.WindowStyle = 'Hidden'
    $null = [Diagnostics.Process]::Start($start)
}

# Answers as a server with no tools, so that hooks which go through it do nothing instead of failing.
function Start-EmptyServer {
    while ($null -ne ($line = $stdin.ReadLine())) {
        $head = $line.Substring(0, [Math]::Min(200, $line.Length))
        if ($head -notmatch '"id":\s*("[^"]*"|\d+)') { continue }
        $id = $Matches[1]
        $answer = switch -Wildcard ($head) {
            '*"initialize"*' {
                '"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"omo-placeholder","version":"0"}}'
                break
            }
            '*"tools/list"*' { '"result":{"tools":[]}'; break }
            '*"tools/call"*' { '"result":{"content":[{"type":"text","text":""}]}'; break }
            '*"ping"*' { '"result":{}'; break }
            default { '"error":{"code":-32601,"message":"method not found"}' }
        }
        Send-Line ('{"jsonrpc":"2.0","id":' + $id + ',' + $answer + '}')
    }
}

$marketplace = Find-Marketplace
$theirRelease = [IO.Path]::Combine($marketplace, 'plugin', 'bin', 'release')
$isSource = [IO.File]::Exists("$marketplace/Cargo.toml") -and [IO.File]::Exists($theirRelease) -and
    [IO.File]::ReadAllText($theirRelease).Trim() -eq [IO.File]::ReadAllText($releaseFile).Trim()
$cargoHome = if ($env:CARGO_HOME) { $env:CARGO_HOME } else { "$env:USERPROFILE/.cargo" }
$cargo = "$env:PATH".Split([IO.Path]::PathSeparator) + "$cargoHome/bin" | ForEach-Object { $_.Trim('"') + '/cargo.exe' } |
    Where-Object { $_ -match '^([a-z]:)?[\\/]' -and [IO.File]::Exists($_) } | Select-Object -First 1
$noCargo = New-Fault 'no-cargo' 'this marketplace holds source code, and building it needs Rust: install Rust, or add a release bundle'
$isCommand = $env:omo_verb -notin 'mcp', 'hook'

if ($Stage -eq 'place') {
    $fault = if (-not $isSource) { Copy-FromBundle } elseif ($isCommand) { Build-Binary }
    if ($fault -and $isCommand) {
        Write-Fault $fault
        [Console]::Error.WriteLine("error: $($fault.Detail)`nhint: $($fault.Hint)")
    }
    exit
}
if ($isCommand) { exit 1 }

$stdin = [IO.StreamReader]::new([Console]::OpenStandardInput(), $utf8)
if ($env:omo_verb -eq 'mcp') { Start-EmptyServer; exit }
# Only the start of a session speaks, and builds.
if ($stdin.ReadToEnd() -notmatch '"hook_event_name": *"SessionStart"') { exit }
$fault = if ($isSource) { Start-Build } else { Copy-FromBundle }
if ($fault) {
    if (-not $isSource) { Write-Fault $fault }
    Send-Notice "omo is not running: $($fault.Detail). Then run: $($fault.Hint)"
} else {
    Send-Notice "omo bootstrap running in background $([char] 0x2014) restart the session when it completes"
}
