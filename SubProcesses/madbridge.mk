# Included by an attached directory's SubProcesses/makefile, and so read in each P folder.

MB_ROOT := ../../Source/MadBridge
include $(MB_ROOT)/SubProcesses/toolchain.mk
include $(MB_ROOT)/generated/options.mk

MB_FOLDER := $(notdir $(CURDIR))
MB_GENERATED := $(MB_ROOT)/generated/$(MB_FOLDER)
MB_BUILD := $(MB_ROOT)/build/$(MB_TOOLCHAIN)
MB_OWN := $(MB_BUILD)/$(MB_FOLDER)

# Unless attach was told, madevent gets CUDA where there is a GPU to use it.
ifeq ($(MB_CUDA),auto)
MB_CUDA := $(if $(and $(MB_NVCC),$(wildcard /dev/nvidiactl)),yes,no)
endif

MB_SHARED := $(filter-out %/absent.o,$(MB_RUNTIME_SOURCES:%.cpp=$(MB_BUILD)/%.o)) $(call mb_kernels,$(MB_TARGETS))
MB_LIBRARY := $(filter-out $(MB_BUILD)/SubProcesses/%,$(MB_SHARED)) $(MB_OWN)/schedules.o
MB_ADAPTER := $(filter-out %/job.o $(MB_BUILD)/SubProcesses/probe/%,$(filter $(MB_BUILD)/SubProcesses/%,$(MB_SHARED))) \
  $(addprefix $(MB_OWN)/,matrices.o madevent35.o model.o)
MB_JOB := $(MB_LIBRARY) $(MB_ADAPTER) $(MB_BUILD)/SubProcesses/job.o
MB_PROBE := $(MB_LIBRARY) $(MB_ADAPTER) $(filter $(MB_BUILD)/SubProcesses/probe/%,$(MB_SHARED))
MB_GPU_no := $(MB_BUILD)/bridge/cuda/absent.o
MB_GPU_yes := $(call mb_kernels,cuda) $(MB_CUDA_SOURCES:%.cpp=$(MB_BUILD)/%.o)

.PHONY: madbridge-cpu madbridge-cuda
mb_make = flock $(MB_ROOT) $(MAKE) --no-print-directory -C $(MB_ROOT) -f SubProcesses/directory.mk CXX='$(CXX)'
madbridge-cpu:
	+@$(mb_make) current
	+@$(mb_make) -s cpu
madbridge-cuda: madbridge-cpu
	+@$(mb_make) -s cuda

# The empty recipes make this make look at the files' times again, once the other has run.
$(MB_SHARED) $(MB_GPU_no) $(addprefix $(MB_GENERATED)/,schedules.cpp matrices.cpp) $(MB_ROOT)/generated/model.f: madbridge-cpu ;
$(MB_GPU_yes): madbridge-cuda ;

$(MB_OWN)/schedules.o: $(MB_GENERATED)/schedules.cpp
	mkdir -p $(@D) && $(CXX) $(MB_CXXFLAGS) -Wa,-I$(MB_GENERATED) -c $< -o $@

$(MB_OWN)/matrices.o: $(MB_GENERATED)/matrices.cpp $(MATRIX:.o=.f)
	mkdir -p $(@D) && awk -f $(MB_ROOT)/SubProcesses/recycled_helicities.awk /dev/null $(MATRIX:.o=.f) >$(@D)/recycled.inc
	$(CXX) $(MB_CXXFLAGS) -I$(@D) -c $< -o $@

$(MB_OWN)/madevent35.o: $(MB_ROOT)/SubProcesses/madevent35.f $(wildcard *.inc)
	mkdir -p $(@D) && $(FC) $(FFLAGS) -I. -I../../Source -c $< -o $@

$(MB_OWN)/model.o: $(MB_ROOT)/generated/model.f coupl.inc
	mkdir -p $(@D) && $(FC) $(FFLAGS) -I$(MB_ROOT)/SubProcesses -I../../Source/MODEL -c $< -o $@

# The objects go before MadEvent's libraries, so that the linker takes from those just what it takes for stock.
mb_objects = $(1) $(MB_GPU_$(2)) -Wl,@$(MB_GENERATED)/wraps.txt
mb_libraries = $(if $(filter yes,$(1)),$(MB_CUDA_LIBS)) $(MB_LIBS)
mb_link = $(FC) -o $@ $(PROCESS) $(MATRIX) $(call mb_objects,$(1),$(2)) $(LINKLIBS) $(LDFLAGS) $(BIASDEPENDENCIES) \
  $(call mb_libraries,$(2))
MB_STOCK := $(PROCESS) $(LIBS) $(MATRIX)

madevent: $(MB_JOB) $(MB_GPU_$(MB_CUDA)) $(MB_ROOT)/generated/options.mk
madevent: private LINKLIBS := $(call mb_objects,$(MB_JOB),$(MB_CUDA)) $(LINKLIBS)
madevent: private BIASDEPENDENCIES += $(call mb_libraries,$(MB_CUDA))

cmadevent: $(MB_STOCK) $(MB_JOB) $(MB_GPU_no)
	$(call mb_link,$(MB_JOB),no)

gmadevent: $(MB_STOCK) $(MB_JOB) $(MB_GPU_yes)
	$(call mb_link,$(MB_JOB),yes) -Wl,--defsym=madbridge_needs_gpu=main

madbridge_probe: $(MB_STOCK) $(MB_PROBE) $(MB_GPU_$(MB_CUDA)) $(MB_ROOT)/generated/options.mk
	$(call mb_link,$(MB_PROBE),$(MB_CUDA))

# For programs of one's own: see docs/api.md.
# The kernels are one member, since the weak references to those in float would not fetch a member of their own.
libmadbridge.a: $(MB_LIBRARY) $(MB_GPU_$(MB_CUDA)) $(MB_ROOT)/generated/options.mk
	$(LD) -r -o $(MB_OWN)/kernels.o $(filter $(MB_BUILD)/kernels_%,$^)
	$(RM) $@ && $(AR) qcs $@ $(MB_OWN)/kernels.o $(filter-out $(MB_BUILD)/kernels_% %.mk,$^)

madbridge.mod: $(MB_ROOT)/fortran_iface/madbridge.f90 libmadbridge.a
	$(FC) -O -fPIC -I$(MB_ROOT) -c $< -o $(MB_OWN)/module.o && $(AR) rs libmadbridge.a $(MB_OWN)/module.o && touch $@

.PHONY: madbridge-libs madbridge-clean
madbridge-libs:
	@echo $(call mb_libraries,$(MB_CUDA))

clean: madbridge-clean
madbridge-clean:
	$(RM) cmadevent gmadevent madbridge_probe libmadbridge.a madbridge.mod
