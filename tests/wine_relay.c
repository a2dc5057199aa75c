/* Stands in for Git for Windows under wine. Named bash.exe, sh.exe or git.exe, it has the Linux program of that name
 * do the work, and passes on its output and exit code. Wine shares no pipes with Linux programs, so the two talk over
 * loopback. It takes no input, and splits its command line as Windows programs do, not as Git Bash does. */
#include <winsock2.h>
#include <windows.h>
#include <stdio.h>

/* Gets the drives' folder, the program and its arguments. The program ends when the first connection does. */
static const char LINUX_SIDE[] =
    "exec 4>/dev/tcp/127.0.0.1/$port 5>/dev/tcp/127.0.0.1/$port\n"
    "linux() {\n"
    "    local drive=${1:0:1} rest=${1:2}\n"
    "    REPLY=$1\n"
    "    [[ $1 != [A-Za-z]:[\\\\/]* ]] || REPLY=$(realpath -m \"$RELAY_DRIVES/${drive,}:${rest//\\\\//}\")\n"
    "}\n"
    "cd() { linux \"${!#}\"; builtin cd -- \"$REPLY\"; }\n"
    "export -f linux cd\n"
    "read -rd '' drive <&3; export RELAY_DRIVES=${drive%/c:*}\n"
    "linux \"$GIT_CEILING_DIRECTORIES\"; GIT_CEILING_DIRECTORIES=$REPLY\n"
    "read -rd '' count <&3\n"
    "while ((count--)); do IFS= read -rd '' word <&3; linux \"$word\"; words+=(\"$REPLY\"); done\n"
    "set -m\n"
    "\"${words[@]}\" </dev/null >&4 2>&5 3<&- 4>&- 5>&- & job=$!\n"
    "exec 4>&- 5>&-\n"
    "{ read -r <&3; kill -9 -$job; } &\n"
    "wait $job; code=$?; kill -9 -$job; printf %3d $code >&3\n";

static SOCKET control, outputs[2];

static void send_word(const char *word) { send(control, word, strlen(word) + 1, 0); }

static void send_wide(const wchar_t *word) {
    static char bytes[1 << 17];
    WideCharToMultiByte(CP_UTF8, 0, word, -1, bytes, sizeof bytes, NULL, NULL);
    send_word(bytes);
}

static DWORD WINAPI pass_on(void *is_stderr) {
    HANDLE sink = GetStdHandle(is_stderr ? STD_ERROR_HANDLE : STD_OUTPUT_HANDLE);
    char bytes[16384];
    DWORD written;
    for (int count; (count = recv(outputs[is_stderr != NULL], bytes, sizeof bytes, 0)) > 0;)
        WriteFile(sink, bytes, count, &written, NULL);
    return 0;
}

int wmain(int count, wchar_t **words) {
    wchar_t path[MAX_PATH], name[MAX_PATH];
    GetModuleFileNameW(NULL, path, MAX_PATH);
    _wsplitpath(path, NULL, NULL, name, NULL);
    if (!wcscmp(name, L"bash") && count == 2 && !wcscmp(words[1], L"--version"))
        return puts("GNU bash, version 5.2.0(1)-relay (x86_64-pc-msys)") < 0;

    WSADATA sockets;
    WSAStartup(MAKEWORD(2, 2), &sockets);
    SOCKET door = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int size = sizeof address;
    if (bind(door, (void *)&address, size) || listen(door, 3) || getsockname(door, (void *)&address, &size)) return 126;

    char line[256], code[4] = "126";
    sprintf(line, "bash -c \"port=%d; exec &>/dev/null 3<>/dev/tcp/127.0.0.1/$port; read -rd '' s <&3; eval \\\"$s\\\"\"",
            ntohs(address.sin_port));
    STARTUPINFOA startup = {.cb = sizeof startup};
    PROCESS_INFORMATION process;
    if (!CreateProcessA("Z:\\bin\\bash", line, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &process)) return 127;
    control = accept(door, NULL, NULL);
    send_word(LINUX_SIDE);
    for (int index = 0; index < 2; index++) outputs[index] = accept(door, NULL, NULL);

    char *(*linux_name)(const wchar_t *) = (void *)GetProcAddress(GetModuleHandleA("kernel32"), "wine_get_unix_file_name");
    send_word(linux_name(L"C:\\"));
    send_word(itoa(count, line, 10));
    for (int index = 0; index < count; index++) send_wide(index ? words[index] : name);

    HANDLE threads[] = {CreateThread(NULL, 0, pass_on, NULL, 0, NULL), CreateThread(NULL, 0, pass_on, "", 0, NULL)};
    WaitForMultipleObjects(2, threads, TRUE, INFINITE);
    recv(control, code, 3, MSG_WAITALL);
    return atoi(code);
}
