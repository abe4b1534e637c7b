/* Preloaded into a daemon, this stands in for a bug that makes it talk to the mail-submission
 * port: each connection goes to port 587 of the host that it was meant for. */
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

int connect(int socket, const struct sockaddr *address, socklen_t length)
{
    if (address->sa_family != AF_INET)
        return syscall(SYS_connect, socket, address, length);

    struct sockaddr_in changed = *(const struct sockaddr_in *)address;
    changed.sin_port = htons(587);
    return syscall(SYS_connect, socket, &changed, sizeof changed);
}
