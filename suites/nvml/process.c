/* The processes that use the GPU, and the memory that each holds. */
#include "fixtures/cuda/platform.h"
#include "fixtures/nvml/query.h"

enum { MAX_PROCESSES = 512 };

/* Where NVML may list no process, or charge another than the one that allocates. */
enum { HIDES_PROCESSES = SYSTEM_OWNS_MEMORY | UNDER_MPS };

struct census {
    unsigned count;
    nvmlProcessInfo_t *processes;
};

static struct census plain_census(void)
{
    struct census census = {MAX_PROCESSES, OUTPUTS(nvmlProcessInfo_t, MAX_PROCESSES)};

    QUERY(nvmlDeviceGetComputeRunningProcesses(nvml_device(), &census.count, census.processes));
    return census;
}

static struct census detailed_census(void)
{
    nvmlProcessDetailList_t list = {.version = nvmlProcessDetailList_v1,
                                    .numProcArrayEntries = MAX_PROCESSES,
                                    .procArray = OUTPUTS(nvmlProcessDetail_v1_t, MAX_PROCESSES)};
    struct census census = {0, OUTPUTS(nvmlProcessInfo_t, MAX_PROCESSES)};

    QUERY(nvmlDeviceGetRunningProcessDetailList(nvml_device(), &list));
    EXPECT_LE(list.numProcArrayEntries, MAX_PROCESSES);
    for (; census.count < list.numProcArrayEntries; census.count++) {
        census.processes[census.count].pid = list.procArray[census.count].pid;
        census.processes[census.count].usedGpuMemory = list.procArray[census.count].usedGpuMemory;
    }
    return census;
}

/* In a container NVML may give the host's process ids, so this process is known by what it does. */
static bool one_grew_by_a_block(struct census less, struct census more)
{
    for (unsigned i = 0; i < less.count; i++)
        for (unsigned k = 0; k < more.count; k++)
            if (less.processes[i].pid == more.processes[k].pid &&
                more.processes[k].usedGpuMemory - less.processes[i].usedGpuMemory == BLOCK_SIZE)
                return true;
    return false;
}

static const struct census_form {
    const char *name;
    struct census (*take)(void);
} census_forms[] = {{"plain", plain_census}, {"detailed", detailed_census}};

TEST(nvml, process, follows_an_allocation, .needs = MONITOR | ON_POSIX, .device_mib = 1024,
     .over = {AXIS(census_forms)},
     .promise = "A compute process is charged exactly an allocation's size until it frees it.")
{
    struct census before = ROW(census_forms)->take();
    CUdeviceptr block = new_device_memory(BLOCK_SIZE);
    struct census during = ROW(census_forms)->take();

    release_device_memory(block);
    PLATFORM_LIMIT(HIDES_PROCESSES, !one_grew_by_a_block(before, during),
                   "an account of each process's memory");
    EXPECT_WITHIN(before.count, 1, MAX_PROCESSES - 1);
    EXPECT(one_grew_by_a_block(before, during));
    EXPECT(one_grew_by_a_block(ROW(census_forms)->take(), during));
}

TEST(nvml, process, asks_for_room, .needs = MONITOR,
     .promise = "With no room, the list of compute processes is refused and its length given.")
{
    unsigned count = 0;

    PLATFORM_LIMIT(HIDES_PROCESSES, plain_census().count == 0, "a list of compute processes");
    FAILS(nvmlDeviceGetComputeRunningProcesses(nvml_device(), &count, NULL),
          NVML_ERROR_INSUFFICIENT_SIZE);
    EXPECT_GT(count, 0);
}

static const struct client_kind {
    const char *name, *function;
    nvmlReturn_t (*query)(nvmlDevice_t device, unsigned *count, nvmlProcessInfo_t *processes);
} client_kinds[] = {
    {"graphics", NAMED(nvmlDeviceGetGraphicsRunningProcesses)},
    {"mps", NAMED(nvmlDeviceGetMPSComputeRunningProcesses)},
};

TEST(nvml, process, lists_other_clients, .needs = MONITOR, .over = {AXIS(client_kinds)},
     .promise = "The list fills as many entries as it counts, and no more.")
{
    const struct client_kind *kind = ROW(client_kinds);
    nvmlProcessInfo_t *processes = OUTPUTS(nvmlProcessInfo_t, MAX_PROCESSES);
    unsigned count = MAX_PROCESSES;

    expect_answer(HERE, kind->function, STATUS(kind->query(nvml_device(), &count, processes)));
    EXPECT_LT(count, MAX_PROCESSES);
    for (unsigned i = 0; i < count; i++)
        EXPECT_NE(processes[i].pid, UNWRITTEN);
    EXPECT_EQ(processes[count].pid, UNWRITTEN);
}

TEST(nvml, process, accounts_fit_their_buffer, .needs = MONITOR,
     .promise = "No more processes are accounted for than the driver's buffer holds.")
{
    unsigned capacity = NUMBER(nvmlDeviceGetAccountingBufferSize), count = capacity + 1;
    unsigned *ids = OUTPUTS(unsigned, count);

    QUERY(nvmlDeviceGetAccountingPids(nvml_device(), &count, ids));
    EXPECT_LE(count, capacity);
}

TEST(nvml, process, accounts_follow_the_mode, .needs = MONITOR,
     .promise = "A process's account can be asked for only while accounting is on.")
{
    const unsigned mode = NUMBER(nvmlDeviceGetAccountingMode);
    const struct status status = STATUS(nvmlDeviceGetAccountingStats(
        nvml_device(), (unsigned)os_process_id(), OUTPUT(nvmlAccountingStats_t)));

    KNOWN_DEPARTURE("disabled_accounts_are_not_found",
                    mode == NVML_FEATURE_DISABLED && status.code == NVML_ERROR_NOT_FOUND);
    EXPECT_EQ(status.code == NVML_ERROR_NOT_SUPPORTED, mode == NVML_FEATURE_DISABLED);
}

TEST(nvml, process, account_list_follows_the_mode, .needs = MONITOR,
     .promise = "The accounted processes can be listed only while accounting is on.")
{
    const unsigned mode = NUMBER(nvmlDeviceGetAccountingMode);
    unsigned count = NUMBER(nvmlDeviceGetAccountingBufferSize);
    unsigned *ids = OUTPUTS(unsigned, count);
    const struct status status = STATUS(nvmlDeviceGetAccountingPids(nvml_device(), &count, ids));

    KNOWN_DEPARTURE("disabled_accounts_are_listed",
                    mode == NVML_FEATURE_DISABLED && status.code == NVML_SUCCESS && count == 0);
    EXPECT_EQ(status.code == NVML_ERROR_NOT_SUPPORTED, mode == NVML_FEATURE_DISABLED);
}
