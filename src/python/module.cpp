#include <slipstick/errors.h>
#include <tbb/global_control.h>

#include "src/python/bindings.h"
#include "src/scene/version.h"

namespace slipstick::python {
namespace {

void raise_as(const char* name, const Error& error) {
  // A message may quote bytes of a file that are not UTF-8.
  const std::string_view text = error.what();
  const nb::object message = nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
  PyErr_SetObject(nb::module_::import_("slipstick.errors").attr(name).ptr(), message.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Raised& raised) {
    raised.error->restore();
  } catch (const InputError& error) {
    raise_as("InputError", error);
  } catch (const SimulationError& error) {
    raise_as("SimulationError", error);
  } catch (const WriteError& error) {
    raise_as("WriteError", error);
  }
}

void set_threads(std::size_t count) {
  static std::optional<tbb::global_control> limit;
  limit.reset();
  limit.emplace(tbb::global_control::max_allowed_parallelism, count);
}

}  // namespace
}  // namespace slipstick::python

NB_MODULE(_core, module) {  // NOLINT(readability-identifier-naming): nanobind's names
  // PyTorch keeps a live graph past the end of the interpreter, which would be reported as a leak.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(slipstick::python::translate);
  module.attr("version") = slipstick::version();
  module.def("set_threads", slipstick::python::set_threads);
  slipstick::python::bind_extensions(module);
  slipstick::python::bind_studies(module);
  slipstick::python::bind_simulations(module);
}
