// usage: launcher WAY PROGRAM [ARGUMENT]
// Starts a program by one of the C library's functions, with only KEPT=1 in its environment.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
    if (argc < 3) {
        return 2;
    }
    const char* way = argv[1];
    char** words = argv + 2;
    char* environment[] = {"KEPT=1", NULL};
    pid_t child = 0;
    int status = 1;
    if (strcmp(way, "execle") == 0) {
        execle(words[0], words[0], words[1], NULL, environment);
    } else if (strcmp(way, "fexecve") == 0) {
        fexecve(open(words[0], O_RDONLY), words, environment);
    } else if (strcmp(way, "posix_spawn") == 0) {
        posix_spawn(&child, words[0], NULL, NULL, words, environment);
        waitpid(child, &status, 0);
    }
    environ = environment;
    if (strcmp(way, "execvp") == 0) {
        execvp(words[0], words);
    } else if (strcmp(way, "system") == 0) {
        status = system(words[0]); // NOLINT(cert-env33-c,bugprone-command-processor)
    } else if (strcmp(way, "popen") == 0) {
        status = pclose(popen(words[0], "w")); // NOLINT(cert-env33-c,bugprone-command-processor)
    }
    return status != 0;
}
