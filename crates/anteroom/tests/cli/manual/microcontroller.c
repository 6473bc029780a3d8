/* What a board's libraries give the manual's loop, made of a socket and cJSON. Usage: PROGRAM PORT TOKEN */

#include <arpa/inet.h>
#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

static int port;

/* Returns the status, or 0 if there is no answer. */
static int http_get(const char *path, const char *token, char *body, size_t size, int seconds) {
    struct sockaddr_in server = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct timeval limit = {.tv_sec = seconds};
    int line = socket(AF_INET, SOCK_STREAM, 0), status = 0;
    FILE *answer = fdopen(line, "r");
    setsockopt(line, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    if (connect(line, (struct sockaddr *)&server, sizeof server) == 0) {
        dprintf(line, "GET %s HTTP/1.0\r\nAuthorization: Bearer %s\r\n\r\n", path, token);
        if (fscanf(answer, "HTTP/1.%*d %d", &status) == 1) {
            while (fgets(body, size, answer) && strcmp(body, "\r\n") != 0) {}
            body[fread(body, 1, size - 1, answer)] = 0;
        }
    }
    fclose(answer);
    return status;
}

static int json_count(const char *body, const char *name) {
    cJSON *json = cJSON_Parse(body);
    int count = cJSON_GetArraySize(cJSON_GetObjectItem(json, name));
    cJSON_Delete(json);
    return count;
}

static void json_copy(const char *body, const char *name, char *text, size_t size) {
    cJSON *json = cJSON_Parse(body);
    snprintf(text, size, "%s", cJSON_GetStringValue(cJSON_GetObjectItem(json, name)));
    cJSON_Delete(json);
}

static void carry_out(const char *body) {
    puts(body);
    fflush(stdout);
}

int main(int count, char **arguments) {
    if (count != 3) return 2;
    port = atoi(arguments[1]);
    const char *token = arguments[2];
#include LOOP
}
