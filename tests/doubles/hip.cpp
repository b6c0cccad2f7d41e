// libamdhip64.so, compiled against AMD's header. It reads every code object's metadata.
//
//   DOUBLE_CHIP=NAME   such as gfx942
#include <hip/hip_runtime_api.h>

#include <sstream>

#include "card.hpp"

using script::require;

namespace {

// The program's own choice is the last card, so that a missing hipSetDevice shows.
thread_local int current = card::count() - 1;
int stream_device = -1;

std::string chip() { return script::text("DOUBLE_CHIP", "gfx942"); }

void require_device(int device) { require(device >= 0 && device < card::count(), "a device exists"); }

card::Stream *stream_of(hipStream_t stream) { return reinterpret_cast<card::Stream *>(stream); }
template <class Handle> card::Graph *graph_of(Handle graph) { return reinterpret_cast<card::Graph *>(graph); }

// The keys of a kernel's metadata are sorted, so its symbol comes after its arguments and its bound.
std::map<std::string, card::Signature> signatures(const std::string &notes) {
  std::map<std::string, card::Signature> kernels;
  card::Signature signature;
  std::istringstream words(notes);
  for (std::string word; words >> word;) {
    if (word == ".value_kind:" && words >> word) {
      signature.parameters += !word.starts_with("hidden_");
    } else if (word == ".max_flat_workgroup_size:") {
      words >> signature.most_threads;
    } else if (word == ".symbol:" && words >> word) {
      kernels[word.substr(0, word.rfind(".kd"))] = std::exchange(signature, {});
    }
  }
  return kernels;
}

card::Event *event_of(hipEvent_t event) { return reinterpret_cast<card::Event *>(event); }
uint64_t address_of(void *pointer) { return reinterpret_cast<uint64_t>(pointer); }

} // namespace

#define CALL()                                                                                                         \
  if (script::fails(__func__))                                                                                         \
  return hipErrorUnknown
#define CALL_ON_DEVICE()                                                                                               \
  require(current == stream_device, std::string(__func__) + " has the stream's device current");                       \
  CALL()

hipError_t hipInit(unsigned flags) {
  CALL();
  require(flags == 0, "hipInit takes no flags");
  return card::count() ? hipSuccess : hipErrorNoDevice;
}

hipError_t hipGetDeviceCount(int *count) {
  CALL();
  *count = card::count();
  return hipSuccess;
}

hipError_t hipDeviceGet(hipDevice_t *device, int ordinal) {
  CALL();
  require_device(*device = ordinal);
  return hipSuccess;
}

hipError_t hipGetDevice(int *device) {
  CALL();
  *device = current;
  return hipSuccess;
}

hipError_t hipSetDevice(int device) {
  CALL();
  require_device(current = device);
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device) {
  CALL();
  require_device(device);
  const std::map<hipDeviceAttribute_t, int> known = {
      {hipDeviceAttributeMaxSharedMemoryPerBlock, 64 << 10},
      {hipDeviceAttributeClockRate, 2'100'000},
      {hipDeviceAttributeMultiprocessorCount, 304},
      {hipDeviceAttributeWarpSize, chip().starts_with("gfx9") ? 64 : 32},
  };
  require(known.contains(attribute), "attribute " + std::to_string(attribute) + " is one that the runtime means");
  *value = known.at(attribute);
  return hipSuccess;
}

hipError_t hipDeviceGetName(char *name, int room, hipDevice_t device) {
  CALL();
  require_device(device);
  std::snprintf(name, room, "Double %s", chip().c_str());
  return hipSuccess;
}

hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t device) {
  CALL();
  require_device(device);
  *bytes = card::memory_bytes();
  return hipSuccess;
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
  CALL();
  require(flags == hipStreamNonBlocking, "the stream does not wait for the program's own");
  script::trace("card " + std::to_string(stream_device = current));
  *stream = reinterpret_cast<hipStream_t>(card::create_stream());
  return hipSuccess;
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  // A real wait reports an error only once the stream has stopped.
  card::finish(stream_of(stream));
  CALL_ON_DEVICE();
  return hipSuccess;
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
  CALL_ON_DEVICE();
  auto file = card::file_of(image, ".hsaco");
  std::string notes = card::inspect("llvm-readelf-22 --notes --dyn-syms", file);
  if (notes.find("amdgcn-amd-amdhsa--" + chip()) == std::string::npos)
    return hipErrorNoBinaryForGpu;
  require(notes.find(" UND ") == notes.rfind(" UND "), "only the null symbol is undefined");
  script::trace("image " + chip());
  *module = reinterpret_cast<hipModule_t>(new card::Module{file, signatures(notes)});
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
  CALL_ON_DEVICE();
  *function = reinterpret_cast<hipFunction_t>(card::function(reinterpret_cast<card::Module *>(module), name));
  return hipSuccess;
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attribute, hipFunction_t function) {
  CALL_ON_DEVICE();
  require(attribute == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, "the attribute is the one that the runtime means");
  *value = reinterpret_cast<card::Function *>(function)->signature.most_threads;
  return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                                 unsigned by, unsigned bz, unsigned shared_bytes, hipStream_t stream,
                                 void **parameters, void **extra) {
  CALL_ON_DEVICE();
  require(shared_bytes == 0 && !parameters, "shared memory is static and arguments are packed");
  require(extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER && extra[2] == HIP_LAUNCH_PARAM_BUFFER_SIZE &&
              extra[4] == HIP_LAUNCH_PARAM_END,
          "the extra list is well formed");
  require(uint64_t{gx} * bx <= UINT32_MAX, "the threads along x fit 32 bits");
  size_t bytes = *static_cast<size_t *>(extra[3]);
  card::launch(stream_of(stream), *reinterpret_cast<card::Function *>(function), {gx, gy, gz}, {bx, by, bz},
               extra[1], bytes);
  return hipSuccess;
}

hipError_t hipMalloc(void **address, size_t bytes) {
  CALL_ON_DEVICE();
  return (*address = reinterpret_cast<void *>(card::allocate(bytes))) ? hipSuccess : hipErrorOutOfMemory;
}

hipError_t hipFree(void *address) {
  CALL_ON_DEVICE();
  card::release(address_of(address));
  return hipSuccess;
}

hipError_t hipHostMalloc(void **start, size_t bytes, unsigned flags) {
  CALL_ON_DEVICE();
  require(flags == hipHostMallocDefault, "pinned memory is ordinary");
  *start = card::allocate_pinned(bytes);
  return hipSuccess;
}

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, void *from, size_t bytes, hipStream_t stream) {
  CALL_ON_DEVICE();
  card::upload(stream_of(stream), address_of(to), from, bytes);
  return hipSuccess;
}

hipError_t hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
                            hipMemcpyKind kind, hipStream_t stream) {
  CALL_ON_DEVICE();
  require(kind == hipMemcpyHostToDevice, "a strip goes up");
  card::upload_2d(stream_of(stream), address_of(to), to_pitch, from, from_pitch, width, height);
  return hipSuccess;
}

hipError_t hipMemcpyDtoHAsync(void *to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
  CALL_ON_DEVICE();
  card::download(stream_of(stream), to, address_of(from), bytes);
  return hipSuccess;
}

hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
  CALL_ON_DEVICE();
  card::copy(stream_of(stream), address_of(to), address_of(from), bytes);
  return hipSuccess;
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
  CALL_ON_DEVICE();
  require(flags == hipEventDefault || flags == hipEventDisableTiming, "an event's flags are known");
  *event = reinterpret_cast<hipEvent_t>(card::create_event(flags == hipEventDefault));
  return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  CALL_ON_DEVICE();
  card::record(stream_of(stream), event_of(event));
  return hipSuccess;
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  CALL_ON_DEVICE();
  card::wait(event_of(event));
  return hipSuccess;
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t end) {
  CALL_ON_DEVICE();
  *milliseconds = card::milliseconds(event_of(start), event_of(end));
  return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event) {
  CALL_ON_DEVICE();
  card::destroy(event_of(event));
  return hipSuccess;
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
  CALL_ON_DEVICE();
  require(flags == 0, "a wait takes no flags");
  card::wait_in(stream_of(stream), event_of(event));
  return hipSuccess;
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
  CALL_ON_DEVICE();
  require(mode == hipStreamCaptureModeThreadLocal, "a capture leaves the program's other threads alone");
  card::begin_capture(stream_of(stream));
  return hipSuccess;
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *graph) {
  // A capture that has failed ends all the same.
  card::Graph *captured = card::end_capture(stream_of(stream));
  CALL_ON_DEVICE();
  *graph = reinterpret_cast<hipGraph_t>(captured);
  return hipSuccess;
}

hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t *nodes, size_t *count) {
  CALL_ON_DEVICE();
  require(!nodes, "nodes are only counted");
  *count = card::nodes(graph_of(graph));
  return hipSuccess;
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *instance, hipGraph_t graph, unsigned long long flags) {
  CALL_ON_DEVICE();
  require(flags == 0, "a graph takes no flags");
  *instance = reinterpret_cast<hipGraphExec_t>(card::instantiate(graph_of(graph)));
  return hipSuccess;
}

hipError_t hipGraphLaunch(hipGraphExec_t instance, hipStream_t stream) {
  CALL_ON_DEVICE();
  card::replay(stream_of(stream), graph_of(instance));
  return hipSuccess;
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  CALL_ON_DEVICE();
  card::destroy_draft(graph_of(graph));
  return hipSuccess;
}

hipError_t hipGraphExecDestroy(hipGraphExec_t instance) {
  CALL_ON_DEVICE();
  card::destroy_instance(graph_of(instance));
  return hipSuccess;
}
