// Ordinary things that programs do while a command is in flight. Each scenario fails a CHECK if the
// checker gets in its way. With `bug` set, each also races with the command.
#define _GNU_SOURCE
#include "host.h"

#include <CL/cl_ext.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { page = 4096, page_ints = page / sizeof(int) };

static volatile sig_atomic_t signals_seen;

static void download(void* target) {
    CHECK(clEnqueueReadBuffer(queue, buffer(0, 1), CL_FALSE, 0, bytes, target, 0, NULL, NULL)); // @download
}

static int* svm_pages(int count, cl_svm_mem_flags flags) {
    return clSVMAlloc(context, CL_MEM_READ_WRITE | flags, (size_t)count * page, 0);
}

/// A kernel fills the first page.
static cl_event fill_page(int* block) {
    cl_kernel kernel = make_kernel(program, "produce");
    CHECK(clSetKernelArgSVMPointer(kernel, 0, block));
    SET_ARGUMENT(kernel, 1, int, 0);
    return launch(queue, kernel, page_ints, NULL);
}

static void finish_and_free(int* block) {
    CHECK(clFinish(queue));
    clSVMFree(context, block);
}

static void load_zeroes(void* target, size_t size) {
    const int zeroes = open("/dev/zero", O_RDONLY);
    CHECK(read(zeroes, target, size) != (ssize_t)size); // @load
    close(zeroes);
}

static void on_tick(int signal) {
    signals_seen += signal == SIGALRM && getppid() > 0;
}

static void timer(void) {
    static int data[items];
    struct sigaction action = {.sa_handler = on_tick};
    sigfillset(&action.sa_mask);
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 30000}, {0, 30000}}, NULL);
    download(data);
    for (const int until = signals_seen + 3; signals_seen < until;) {
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    if (bug) {
        data[2] = 7;
    }
    CHECK(clFinish(queue)); // @after_timer
}

static clock_t launched_at;

/// Only the launch uses this much CPU time, so it is running however busy the machine is.
static void exit_once_running(int signal) {
    if (signal == SIGALRM && clock() - launched_at > CLOCKS_PER_SEC / 5) {
        setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
        exit(3);
    }
}

static void release_buffers(void) {
    while (made_count > 0) {
        CHECK(clReleaseMemObject(made[--made_count]));
    }
    printf("released at exit\n");
}

static void exit_in_handler(void) {
    cl_kernel kernel = make_kernel(program, "toil");
    SET_ARGUMENT(kernel, 0, cl_mem, buffer(0, 1));
    atexit(release_buffers);
    launched_at = clock();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = exit_once_running}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100000}, {0, 100000}}, NULL);
    const size_t sizes[] = {items, 1};
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &sizes[0], &sizes[1], 0, NULL, NULL));
}

static void interrupted_sleep(void) {
    int data[items];
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, NULL);
    download(data);
    if (bug) {
        printf("%d\n", data[0]); // @before_sleep
    }
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50000}, {0, 50000}}, NULL);
    CHECK(sleep(60) == 0 || signals_seen == 0);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    CHECK(clFinish(queue));
}

static void read_beside_kernel(void) {
    int* block = svm_pages(2, CL_MEM_SVM_FINE_GRAIN_BUFFER);
    fill_page(block);
    load_zeroes(block + (bug ? 0 : page_ints), page);
    finish_and_free(block);
}

static void gathered_write(void) {
    int* halves = calloc(2, bytes);
    const int sink = fileno(tmpfile());
    download(halves);
    const struct iovec piece = {halves + (bug ? 0 : items), bytes};
    CHECK(writev(sink, &piece, 1) != bytes); // @writev
    CHECK(clFinish(queue));
    free(halves);
}

static void read_after_polling(void) {
    int* block = svm_pages(1, CL_MEM_SVM_FINE_GRAIN_BUFFER);
    cl_event filled = fill_page(block);
    for (cl_int status = CL_QUEUED; !bug && status != CL_COMPLETE;) {
        CHECK(clGetEventInfo(filled, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    }
    load_zeroes(block, page);
    finish_and_free(block);
}

static void read_into_mapped_svm(void) {
    int* block = svm_pages(1, 0);
    CHECK(clEnqueueSVMMap(queue, !bug, CL_MAP_WRITE, block, page, 0, NULL, NULL));
    load_zeroes(block, page);
    CHECK(clEnqueueSVMUnmap(queue, block, 0, NULL, NULL));
    finish_and_free(block);
}

static void read_into_unmapped_svm(void) {
    int* block = svm_pages(1, 0);
    load_zeroes(block, page);
    finish_and_free(block);
}

static void fill_and_announce(cl_mem memory, void* data) {
    signals_seen = memory != NULL && memset(data, 1, page) != NULL;
}

/// The program learns that it has its memory back from a callback, and not from a wait.
static void memory_handed_back(void) {
    int* data = aligned_alloc(page, page);
    cl_mem lent = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, page, data, NULL);
    CHECK(clSetMemObjectDestructorCallback(lent, fill_and_announce, data));
    cl_kernel kernel = make_kernel(program, "produce");
    SET_ARGUMENT(kernel, 0, cl_mem, lent);
    SET_ARGUMENT(kernel, 1, int, 0);
    CHECK(clReleaseEvent(launch(queue, kernel, page_ints, NULL)));
    CHECK(clReleaseKernel(kernel) | clReleaseMemObject(lent));
    while (signals_seen == 0) {
        usleep(1000);
    }
    load_zeroes(data, page);
    free(data);
}

static pthread_barrier_t meeting;

static void* fill_with_signals_blocked(void* data) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    memset((int*)data + items - bug, 1, bytes);
    load_zeroes((int*)data + items, bytes);
    return NULL;
}

static void thread_with_signals_blocked(void) {
    int* block = svm_pages(1, CL_MEM_SVM_FINE_GRAIN_BUFFER);
    memset(block, 0, page);
    pthread_t thread = 0;
    pthread_barrier_init(&meeting, NULL, 2);
    pthread_create(&thread, NULL, fill_with_signals_blocked, block);
    pthread_barrier_wait(&meeting);
    consume_pointer(block);
    pthread_barrier_wait(&meeting);
    pthread_join(thread, NULL);
    finish_and_free(block);
}

static volatile int keeps_spinning = 1;

static void* spin(void* unused) {
    while (keeps_spinning) {
        usleep(1000);
    }
    return unused;
}

/// Whole pages are watched even where another thread never sleeps for long.
static void busy_thread(void) {
    int* block = svm_pages(2, CL_MEM_SVM_FINE_GRAIN_BUFFER);
    pthread_t thread = 0;
    pthread_create(&thread, NULL, spin, NULL);
    fill_page(block);
    block[page_ints] = 1;
    printf("%d\n", block[page_ints - bug]); // @beside_busy_thread
    keeps_spinning = 0;
    pthread_join(thread, NULL);
    finish_and_free(block);
}

/// Only `--trap-host always` finds this one.
static void busy_thread_and_shared_page(void) {
    int* data = aligned_alloc(page, page);
    pthread_t thread = 0;
    pthread_create(&thread, NULL, spin, NULL);
    download(data);
    data[items] = 1;
    printf("%d\n", data[items - bug]); // @on_shared_page
    keeps_spinning = 0;
    pthread_join(thread, NULL);
    CHECK(clFinish(queue));
    free(data);
}

static volatile char* lazy_page;
static struct sigaction first_handler;

static void open_lazy_page(int signal, siginfo_t* info, void* state) {
    CHECK(signal != SIGSEGV || state == NULL || info->si_addr != lazy_page);
    mprotect((void*)lazy_page, page, PROT_READ | PROT_WRITE);
}

static void count_and_pass_on(int signal, siginfo_t* info, void* state) {
    CHECK(++signals_seen > 1);
    first_handler.sa_sigaction(signal, info, state);
}

static void chained_handlers(void) {
    static int data[items];
    int* block = svm_pages(1, CL_MEM_SVM_FINE_GRAIN_BUFFER);
    lazy_page = mmap(NULL, page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    fill_page(block);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = open_lazy_page, .sa_flags = SA_SIGINFO}, NULL);
    fill_page(block);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = count_and_pass_on, .sa_flags = SA_SIGINFO}, &first_handler);
    download(data);
    lazy_page[0] = 1;
    CHECK(signals_seen != 1);
    if (bug) {
        printf("%d\n", block[9]); // @after_own_fault
    }
    CHECK(clFinish(queue));
    struct sigaction last;
    sigaction(SIGSEGV, NULL, &last);
    CHECK(last.sa_sigaction != count_and_pass_on);
    clSVMFree(context, block);
}

static void own_signal_stack(void) {
    static char memory[1 << 16];
    int data[items];
    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL);
    download(data);
    if (bug) {
        printf("%d\n", data[1]); // @with_own_stack
    }
    for (int round = 0; round < 2; ++round) {
        stack_t stack;
        sigaltstack(NULL, &stack);
        CHECK(stack.ss_sp != memory || stack.ss_flags != 0);
        CHECK(clFinish(queue));
    }
}

static void own_protection(void) {
    int* table = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(clEnqueueWriteBuffer(queue, buffer(0, 0), CL_FALSE, 0, bytes, table, 0, NULL, NULL));
    table[items - bug] = 1; // @before_protecting
    CHECK(mprotect(table, page, PROT_READ));
    CHECK(clFlush(queue)); // @after_protecting
    CHECK(clFinish(queue));
    CHECK(read(open("/dev/zero", O_RDONLY), table, 1) != -1 || errno != EFAULT);
}

static void* await_post(void* semaphore) {
    while (sem_wait(semaphore) != 0) {
    }
    return NULL;
}

/// Stopping and continuing a process makes the system read each sleeping thread's futex again. One
/// is on the first of the download's two pages, so only the second can be watched.
static void child_stops_us(void) {
    sem_t* semaphore = aligned_alloc(page, (size_t)2 * page);
    int* data = (int*)semaphore + page_ints - (items / 2);
    data[items] = 0;
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child == 0) {
        usleep(300000);
        _exit(kill(parent, SIGSTOP) | usleep(10000) | kill(parent, SIGCONT));
    }
    pthread_t thread = 0;
    sem_init(semaphore, 0, 0);
    pthread_create(&thread, NULL, await_post, semaphore);
    download(data);
    printf("%d\n", data[items - bug]); // @beside_futex
    usleep(400000);
    int status = 1;
    CHECK(waitpid(child, &status, 0) != child || status != 0);
    CHECK(sem_post(semaphore) | pthread_join(thread, NULL) | clFinish(queue));
    free(semaphore);
}

static void abandoned_user_event(void) {
    static int data[items];
    CHECK(clReleaseEvent(clCreateUserEvent(context, NULL)));
    download(data);
    CHECK(!bug && clFinish(queue));
    printf("%d\n", data[1]); // @after_event
}

static void reused_queue_handle(void) {
    cl_mem out = buffer(0, 0);
    cl_command_queue first = make_queue(0);
    cl_event produced = produce(first, out, 0, items, NULL);
    CHECK(!bug && clFinish(first));
    CHECK(clReleaseEvent(produced) | clReleaseCommandQueue(first));
    cl_command_queue second = make_queue(0);
    for (int tries = 0; tries < 64 && second != first; ++tries) {
        second = make_queue(0);
    }
    produce(second, out, 1, items - 1, NULL);
    CHECK(clFinish(second));
}

static void impossible_size(void) {
    CHECK(clSVMAlloc(context, CL_MEM_READ_WRITE, SIZE_MAX - 8, 0) != NULL);
}

/// The checker's list of this rectangle's rows does not fit.
static void out_of_memory(void) {
    const size_t origin[3] = {0};
    const size_t region[3] = {1, 1 << 24, 1};
    cl_mem in = buffer(0, 1);
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    setrlimit(RLIMIT_AS, &(struct rlimit){page, limit.rlim_max});
    int data[items];
    const cl_int status = clEnqueueReadBufferRect(queue, in, CL_TRUE, origin, origin, region, 0, 0, 0, 0, data, 0, NULL, NULL);
    setrlimit(RLIMIT_AS, &limit);
    printf("status %d\n", status);
}

static void command_buffer(void) {
    cl_platform_id platform = NULL;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), (void*)&platform, NULL));
#define EXTENSION(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))
    cl_mem middle = buffer(0, 0);
    cl_command_buffer_khr commands = EXTENSION(clCreateCommandBufferKHR)(1, &queue, NULL, NULL);
    cl_mem out = buffer(0, 0);
    const int seven = 7;
    const size_t count = items;
    cl_kernel kernel = make_kernel(program, "consume");
    SET_ARGUMENT(kernel, 0, cl_mem, middle);
    SET_ARGUMENT(kernel, 1, cl_mem, out);
    cl_sync_point_khr filled = 0;
    cl_sync_point_khr doubled = 0;
    CHECK(EXTENSION(clCommandFillBufferKHR)(commands, NULL, middle, &seven, sizeof seven, 0, bug ? bytes / 2 : bytes, 0, NULL, &filled,
                                            NULL));
    CHECK(EXTENSION(clCommandNDRangeKernelKHR)(commands, NULL, NULL, kernel, 1, NULL, &count, NULL, 1, &filled, &doubled, NULL));
    // The buffer keeps the arguments that the kernel had when it was recorded.
    SET_ARGUMENT(kernel, 1, cl_mem, middle);
    cl_mem copy = buffer(0, 0);
    CHECK(EXTENSION(clCommandCopyBufferKHR)(commands, NULL, out, copy, 0, 0, bytes, 1, &doubled, NULL, NULL));
    CHECK(EXTENSION(clFinalizeCommandBufferKHR)(commands));
    for (int round = 0; round < 2; ++round) {
        cl_event done = NULL;
        cl_command_type type = 0;
        CHECK(EXTENSION(clEnqueueCommandBufferKHR)(0, NULL, commands, 0, NULL, &done));
        CHECK(clWaitForEvents(1, &done));
        CHECK(clGetEventInfo(done, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
        CHECK(type != CL_COMMAND_COMMAND_BUFFER_KHR);
    }
    CHECK(EXTENSION(clReleaseCommandBufferKHR)(commands));
    show(queue, "doubled", copy, 2);
}

/// The correct twin keeps a ring of events, and one kernel, until it ends.
static void event_each_round(void) {
    static cl_event ring[100];
    cl_kernel kernel = consumer(buffer(0, 1));
    for (int round = 0; round < 150; ++round) {
        if (!bug && ring[round % 100] != NULL) {
            clReleaseEvent(ring[round % 100]);
        }
        ring[round % 100] = launch(queue, kernel, items, NULL);
    }
}

static void kernel_each_round(void) {
    for (int round = 0; round < 120; ++round) {
        cl_kernel kernel = clCreateKernel(program, "produce", NULL); // @kernel_each_round
        clRetainKernel(kernel);
        for (int reference = bug; reference < 2; ++reference) {
            clReleaseKernel(kernel);
        }
    }
}

int main(int argc, char** argv) {
    const Scenario scenarios[] = {SCENARIO(timer),
                                  SCENARIO(exit_in_handler),
                                  SCENARIO(interrupted_sleep),
                                  SCENARIO(read_beside_kernel),
                                  SCENARIO(gathered_write),
                                  SCENARIO(read_after_polling),
                                  SCENARIO(read_into_mapped_svm),
                                  SCENARIO(read_into_unmapped_svm),
                                  SCENARIO(memory_handed_back),
                                  SCENARIO(thread_with_signals_blocked),
                                  SCENARIO(busy_thread),
                                  SCENARIO(busy_thread_and_shared_page),
                                  SCENARIO(chained_handlers),
                                  SCENARIO(own_signal_stack),
                                  SCENARIO(own_protection),
                                  SCENARIO(child_stops_us),
                                  SCENARIO(abandoned_user_event),
                                  SCENARIO(reused_queue_handle),
                                  SCENARIO(impossible_size),
                                  SCENARIO(out_of_memory),
                                  SCENARIO(command_buffer),
                                  SCENARIO(event_each_round),
                                  SCENARIO(kernel_each_round),
                                  {NULL, NULL}};
    return argc > 2 ? run_scenario(argv, scenarios) : 2;
}
