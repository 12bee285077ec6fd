/* NVML and CUDA say the same about a GPU. */
#include "fixtures/nvml/query.h"

TEST(nvml, agreement, name, .needs = MONITOR, .promise = "NVML and CUDA give the GPU one name.")
{
    enum { SIZE = NVML_DEVICE_NAME_V2_BUFFER_SIZE };
    char *name = OUTPUTS(char, SIZE), cuda_name[SIZE] = "";

    OK(nvmlDeviceGetName(whole_nvml_device(), name, SIZE));
    OK(cuDeviceGetName(cuda_name, SIZE, test_device()));
    EXPECT_TEXT(checked_text(name, SIZE), cuda_name);
}

TEST(nvml, agreement, compute_capability, .needs = MONITOR, .cites = "CUdevice_attribute:sephg",
     .promise = "NVML and CUDA report the same compute capability.")
{
    int major = UNWRITTEN, minor = UNWRITTEN;

    OK(nvmlDeviceGetCudaComputeCapability(nvml_device(), &major, &minor));
    EXPECT_EQ(major, compute_capability() / 10);
    EXPECT_EQ(minor, compute_capability() % 10);
}

TEST(nvml, agreement, architecture, .needs = MONITOR,
     .promise = "The architecture is the one to which the compute capability belongs.")
{
    static const struct {
        int below;
        unsigned architecture;
    } families[] = {{60, NVML_DEVICE_ARCH_MAXWELL}, {70, NVML_DEVICE_ARCH_PASCAL},
                    {75, NVML_DEVICE_ARCH_VOLTA},   {80, NVML_DEVICE_ARCH_TURING},
                    {89, NVML_DEVICE_ARCH_AMPERE},  {90, NVML_DEVICE_ARCH_ADA},
                    {100, NVML_DEVICE_ARCH_HOPPER}};
    unsigned architecture = NUMBER(nvmlDeviceGetArchitecture);

    for (size_t i = 0; i < COUNT(families); i++) {
        if (compute_capability() < families[i].below) {
            EXPECT_EQ(architecture, families[i].architecture);
            return;
        }
    }
    EXPECT_GE(architecture, NVML_DEVICE_ARCH_BLACKWELL);
}

TEST(nvml, agreement, pci_address, .needs = MONITOR,
     .promise = "The PCI address is CUDA's, in numbers and in text, and the vendor is NVIDIA.")
{
    enum { NVIDIA = 0x10de };
    const nvmlPciInfo_t *pci = pci_info();

    EXPECT_EQ(pci->domain, device_attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID));
    EXPECT_EQ(pci->bus, device_attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID));
    EXPECT_EQ(pci->device, device_attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID));
    EXPECT_TEXT(pci->busId, text(NVML_DEVICE_PCI_BUS_ID_FMT, NVML_DEVICE_PCI_BUS_ID_FMT_ARGS(pci)));
    EXPECT_EQ(pci->pciDeviceId & 0xffff, NVIDIA);
}

TEST(nvml, agreement, extended_pci_address, .needs = MONITOR,
     .promise = "The extended PCI record repeats the plain one, for a display controller.")
{
    enum { DISPLAY_CONTROLLER = 3 };
    nvmlPciInfoExt_t *extended = VERSIONED(nvmlPciInfoExt_t, nvmlPciInfoExt_v1);
    const nvmlPciInfo_t *pci = pci_info();

    QUERY(nvmlDeviceGetPciInfoExt(nvml_device(), extended));
    EXPECT_EQ(extended->domain, pci->domain);
    EXPECT_EQ(extended->bus, pci->bus);
    EXPECT_EQ(extended->device, pci->device);
    EXPECT_EQ(extended->pciDeviceId, pci->pciDeviceId);
    EXPECT_EQ(extended->pciSubSystemId, pci->pciSubSystemId);
    EXPECT_TEXT(extended->busId, pci->busId);
    EXPECT_EQ(extended->baseClass, DISPLAY_CONTROLLER);
}

static const struct shared_fact {
    const char *name, *function;
    number_query *query;
    CUdevice_attribute attribute;
} shared_facts[] = {
    {"compute_mode", NAMED(nvmlDeviceGetComputeMode), CU_DEVICE_ATTRIBUTE_COMPUTE_MODE},
    {"multi_gpu_board", NAMED(nvmlDeviceGetMultiGpuBoard), CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD},
    {"bus_width", NAMED(nvmlDeviceGetMemoryBusWidth), CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
};

TEST(nvml, agreement, attribute, .needs = MONITOR, .over = {AXIS(shared_facts)},
     .cites = "CUdevice_attribute:swqwz,qlbsj,usnwm",
     .promise = "A fact that both libraries report has one value.")
{
    const struct shared_fact *fact = ROW(shared_facts);

    whole_nvml_device();
    EXPECT_EQ(read_number(HERE, fact->function, fact->query), device_attribute(fact->attribute));
}

TEST(nvml, agreement, board_id, .needs = MONITOR, .traits = OBSERVED,
     .promise = "The identifier of a board with one GPU is made of CUDA's PCI address.")
{
    const unsigned domain = (unsigned)device_attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                   bus = (unsigned)device_attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                   device = (unsigned)device_attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID);

    if (device_attribute(CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD))
        SKIP("needs a board with one GPU; found one with several");
    EXPECT_EQ(NUMBER(nvmlDeviceGetBoardId), domain << 16 | bus << 8 | device);
}

TEST(nvml, agreement, cores, .needs = MONITOR,
     .promise = "The cores divide among CUDA's multiprocessors in whole warps.")
{
    int warps = device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
                device_attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE);

    whole_nvml_device();
    unsigned cores = NUMBER(nvmlDeviceGetNumGpuCores);
    EXPECT_GT(cores, 0);
    EXPECT_EQ(cores % (unsigned)warps, 0);
}

TEST(nvml, agreement, pci_identity, .needs = MONITOR, .driver = 12080,
     .cites = "CUdevice_attribute:2iois,cpm7b",
     .promise = "NVML and CUDA give the same PCI identifiers of the GPU and of its board.")
{
    const nvmlPciInfo_t *pci = pci_info();

    EXPECT_EQ((int)pci->pciDeviceId, device_attribute(CU_DEVICE_ATTRIBUTE_GPU_PCI_DEVICE_ID));
    EXPECT_EQ((int)pci->pciSubSystemId, device_attribute(CU_DEVICE_ATTRIBUTE_GPU_PCI_SUBSYSTEM_ID));
}

TEST(nvml, agreement, chip_to_chip_link, .needs = MONITOR,
     .promise = "A GPU with a chip-to-chip link has native atomics on the host's memory.")
{
    nvmlC2cModeInfo_v1_t *info = OUTPUT(nvmlC2cModeInfo_v1_t);

    QUERY(nvmlDeviceGetC2cModeInfoV(nvml_device(), info));
    EXPECT_LE(info->isC2cEnabled,
              device_attribute(CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED));
}

TEST(nvml, agreement, not_draining, .needs = MONITOR | ON_POSIX,
     .promise = "A GPU on which CUDA could make a context is not being drained.")
{
    nvmlEnableState_t draining = (int)UNWRITTEN;

    QUERY(nvmlDeviceQueryDrainState(pci_info(), &draining));
    EXPECT_EQ(draining, NVML_FEATURE_DISABLED);
}
