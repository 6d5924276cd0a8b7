/* The test program of `mpi-doctor verify`. Usage: probe SECONDS [NAME-TO-UNSET | NAME=VALUE]...
 *
 * Rank 0 exchanges messages with the first rank on another node, or else with rank 1. Both print what their own TCP
 * sockets and their node's counters received meanwhile, and judge nothing. Plain C89, for old compilers. */
#define _GNU_SOURCE
#include <mpi.h>

#include <arpa/inet.h>
#include <glob.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { NAME = 256, SMALL = 8, LARGE = 2 << 20, SMALL_ROUNDS = 2000, LARGE_ROUNDS = 200, FEWEST_ROUNDS = 3, METERS = 4096 };
/* Of tcpi_bytes_received in struct tcp_info (Linux 4.1). Older C libraries do not declare the field. */
enum { BYTES_RECEIVED_OFFSET = 128 };

static const char *const COUNTERS[] = {
    "/sys/class/net/*/statistics/rx_bytes",
    "/sys/class/infiniband/*/ports/*/counters/port_rcv_data",
    "/sys/class/infiniband/*/ports/*/hw_counters/rx_bytes",
    "/sys/class/infiniband/*/ports/*/hw_counters/rcvd_pkts",
    "/sys/class/cxi/*/device/telemetry/hni_sts_rx_ok_octets",
};
static const char *const ADAPTERS[] = {"/dev/infiniband/uverbs", "/dev/hfi1", "/dev/ipath", "/dev/cxi"};

struct meter {
    char key[NAME], label[NAME];
    double before, now;
};

static struct meter meters[METERS];
static int meter_count, rank = -1, holds_adapter, holds_uncounted_socket;

/* One write for each record, so that the ranks' lines do not mix. */
static void say(const char *format, ...)
{
    char record[4 * NAME];
    va_list values;
    va_start(values, format);
    vsnprintf(record, sizeof record, format, values);
    va_end(values);
    printf("mpi-doctor-probe %d %s\n", rank, record);
    fflush(stdout);
}

/* The first word of a file, or "-". */
static const char *attribute(const char *folder, const char *name, char word[NAME])
{
    char path[2 * NAME];
    FILE *file;
    snprintf(path, sizeof path, "%s%s", folder, name);
    file = fopen(path, "r");
    if (!file || fscanf(file, "%255s", word) != 1)
        strcpy(word, "-");
    if (file)
        fclose(file);
    return word;
}

static void record(const char *key, const char *label, double value)
{
    int at = 0;
    while (at < meter_count && strcmp(meters[at].key, key) != 0)
        at++;
    if (at == METERS)
        return;
    meter_count += at == meter_count;
    snprintf(meters[at].key, NAME, "%s", key);
    snprintf(meters[at].label, NAME, "%s", label);
    meters[at].now = value;
}

/* An IPv4 address comes out the same whether or not it is mapped into IPv6. */
static int address_text(const struct sockaddr *address, char text[INET6_ADDRSTRLEN])
{
    const struct in6_addr *six;
    if (address && address->sa_family == AF_INET)
        return !!inet_ntop(AF_INET, &((const struct sockaddr_in *)address)->sin_addr, text, INET6_ADDRSTRLEN);
    if (!address || address->sa_family != AF_INET6)
        return 0;
    six = &((const struct sockaddr_in6 *)address)->sin6_addr;
    if (IN6_IS_ADDR_V4MAPPED(six))
        return !!inet_ntop(AF_INET, six->s6_addr + 12, text, INET6_ADDRSTRLEN);
    return !!inet_ntop(AF_INET6, six, text, INET6_ADDRSTRLEN);
}

static void read_socket(int descriptor, const char *key)
{
    struct sockaddr_storage local;
    unsigned char info[BYTES_RECEIVED_OFFSET + sizeof(uint64_t)];
    socklen_t local_size = sizeof local, info_size = sizeof info;
    char address[INET6_ADDRSTRLEN], label[NAME];
    uint64_t bytes;
    if (getsockname(descriptor, (struct sockaddr *)&local, &local_size) || !address_text((struct sockaddr *)&local, address))
        return;
    if (getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, info, &info_size) || info_size < sizeof info) {
        holds_uncounted_socket = 1;
        return;
    }
    memcpy(&bytes, info + BYTES_RECEIVED_OFFSET, sizeof bytes);
    snprintf(label, sizeof label, "socket %s", address);
    record(key, label, (double)bytes);
}

static void read_descriptor(const char *path)
{
    char target[NAME] = "";
    size_t at;
    if (readlink(path, target, sizeof target - 1) < 0)
        return;
    if (strncmp(target, "socket:", 7) == 0)
        read_socket(atoi(strrchr(path, '/') + 1), target);
    for (at = 0; at < sizeof ADAPTERS / sizeof *ADAPTERS; at++)
        holds_adapter |= strncmp(target, ADAPTERS[at], strlen(ADAPTERS[at])) == 0;
}

static void read_counter(const char *path)
{
    char word[NAME], label[NAME];
    snprintf(label, sizeof label, "counter %s", path);
    record(path, label, atof(attribute(path, "", word)));
}

static void tell_port(const char *folder)
{
    char link[NAME];
    say("port %s %s", folder, attribute(folder, "/link_layer", link));
}

static void for_each(const char *pattern, void (*visit)(const char *))
{
    glob_t found;
    size_t at;
    if (glob(pattern, 0, NULL, &found) != 0)
        return;
    for (at = 0; at < found.gl_pathc; at++)
        visit(found.gl_pathv[at]);
    globfree(&found);
}

static void read_meters(void)
{
    size_t at;
    int meter;
    usleep(50000); /* the kernel keeps an adapter's counters for 10 ms */
    for (meter = 0; meter < meter_count; meter++)
        meters[meter].before = meters[meter].now;
    for_each("/proc/self/fd/*", read_descriptor);
    for (at = 0; at < sizeof COUNTERS / sizeof *COUNTERS; at++)
        for_each(COUNTERS[at], read_counter);
}

static void tell_node(void)
{
    struct ifaddrs *all = NULL, *one;
    char address[INET6_ADDRSTRLEN], folder[NAME], type[NAME], speed[NAME];
    int at;
    for (one = getifaddrs(&all) == 0 ? all : NULL; one; one = one->ifa_next) {
        int length = (int)strcspn(one->ifa_name, ":"); /* without the label of a second address */
        if (!(one->ifa_flags & IFF_RUNNING) || !address_text(one->ifa_addr, address))
            continue;
        snprintf(folder, sizeof folder, "/sys/class/net/%.*s/", length, one->ifa_name);
        say("interface %.*s %s %s %s", length, one->ifa_name, address, attribute(folder, "type", type),
            attribute(folder, "speed", speed));
    }
    freeifaddrs(all);
    for_each("/sys/class/infiniband/*/ports/*", tell_port);
    for (at = 0; at < meter_count; at++)
        if (meters[at].now > meters[at].before)
            say("%s %.0f", meters[at].label, meters[at].now - meters[at].before);
    if (holds_adapter)
        say("holds adapter");
    if (holds_uncounted_socket)
        say("holds uncounted-socket");
}

static int ascending(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

/* Bounces a message for about a second. Gives the median time one way, and the number of rounds. */
static double bounce(int peer, int size, int most_rounds, int *rounds)
{
    static unsigned char out[LARGE], in[LARGE];
    static double times[SMALL_ROUNDS];
    double start = MPI_Wtime();
    int at, is_last = 0;
    for (at = 0; at < size; at++)
        out[at] = (unsigned char)(at % 251);
    for (*rounds = 0; !is_last; ++*rounds) {
        double sent = MPI_Wtime();
        MPI_Status status;
        if (rank == 0) {
            is_last = *rounds + 1 == most_rounds || (*rounds + 1 >= FEWEST_ROUNDS && sent - start > 1);
            MPI_Send(out, size, MPI_BYTE, peer, is_last, MPI_COMM_WORLD);
        }
        MPI_Recv(in, size, MPI_BYTE, peer, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        is_last = status.MPI_TAG;
        if (rank != 0)
            MPI_Send(out, size, MPI_BYTE, peer, is_last, MPI_COMM_WORLD);
        times[*rounds] = (MPI_Wtime() - sent) / 2;
    }
    if (memcmp(in, out, size) != 0) {
        fprintf(stderr, "The probe received other bytes than were sent.\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    qsort(times, *rounds, sizeof *times, ascending);
    return times[*rounds / 2];
}

static void measure(int peer)
{
    int rounds;
    double latency = bounce(peer, SMALL, SMALL_ROUNDS, &rounds), transfer;
    read_meters();
    transfer = bounce(peer, LARGE, LARGE_ROUNDS, &rounds);
    read_meters();
    tell_node();
    say("measured %.0f %.9g %.9g", (double)rounds * LARGE, latency, LARGE / transfer);
}

int main(int argc, char **argv)
{
    char host[NAME] = "", first_host[NAME];
    int at, size, candidate, partner;
    /* A launcher that is killed cannot end its ranks on other nodes. */
    alarm(argc > 1 ? atoi(argv[1]) : 0);
    for (at = 2; at < argc; at++)
        strchr(argv[at], '=') ? putenv(argv[at]) : unsetenv(argv[at]);
    gethostname(host, sizeof host - 1);
    say("started %s", host);

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    say("joined %s %d", host, size);
    if (size > 1) {
        memcpy(first_host, host, NAME);
        MPI_Bcast(first_host, NAME, MPI_CHAR, 0, MPI_COMM_WORLD);
        candidate = strcmp(host, first_host) != 0 ? rank : size;
        MPI_Allreduce(&candidate, &partner, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
        if (partner == size)
            partner = 1;
        if (rank == 0 || rank == partner)
            measure(rank == 0 ? partner : 0);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
