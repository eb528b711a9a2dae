#include "common/model/network/device.h"

#include <ATen/detail/CUDAHooksInterface.h>
#include <torch/cuda.h>

namespace rbserve {

std::string WhyUnavailable(Device device) {
  if (device == Device::kCpu || torch::cuda::is_available()) return "";
  if (at::detail::getCUDAHooks().hasCUDART()) {
    return "no GPU was found; see that nvidia-smi lists one, and that CUDA_VISIBLE_DEVICES does "
           "not hide it";
  }
  return "this build's LibTorch has no CUDA; on a machine with a GPU, build with "
         "RBSERVE_CUDA=1 tools/dev build";
}

}  // namespace rbserve
