# Included by an attached directory's SubProcesses/makefile, and so read in each P folder.

MB_ROOT := ../../Source/MadBridge
include $(MB_ROOT)/SubProcesses/toolchain.mk
include $(MB_ROOT)/generated/options.mk

MB_FOLDER := $(notdir $(CURDIR))
MB_GENERATED := $(MB_ROOT)/generated/$(MB_FOLDER)
MB_BUILD := $(MB_ROOT)/build/$(MB_TOOLCHAIN)
MB_OWN := $(MB_BUILD)/$(MB_FOLDER)
MB_VECTOR_INC := $(wildcard ../../Source/vector.inc)

# Unless attach was told, madevent gets CUDA where there is a GPU to use it.
ifeq ($(MB_CUDA),auto)
MB_CUDA := $(if $(and $(MB_NVCC),$(wildcard /dev/nvidiactl)),yes,no)
endif

# Flags that change the Fortran's rounding would make two of the replacements differ from it. LHAPDF needs no tables.
MB_OTHER_ROUNDING := $(filter -Ofast -ffast-math -funsafe-math% -march=% -mfma -mavx512%,$(FFLAGS))$(filter-out x86_64-%,$(MB_TOOLCHAIN))
MB_REPLACEMENTS := $(filter-out $(if $(MB_OTHER_ROUNDING),grid nnpdf) $(if $(lhapdf),nnpdf),$(MB_REPLACEMENTS))
MB_WRAPS_events := read_event write_event
MB_WRAPS_systematics := addmothers
MB_WRAPS_grid := sample_get_x
MB_WRAPS_nnpdf := nnpdfdriver nnevolvepdf

MB_SHARED := $(filter-out %/absent.o,$(MB_RUNTIME_SOURCES:%.cpp=$(MB_BUILD)/%.o)) $(call mb_kernels,$(MB_TARGETS))
mb_part = $(patsubst %.cpp,$(MB_BUILD)/%.o,$(call mb_sources,$(1)))
MB_LIBRARY := $(filter-out $(MB_BUILD)/SubProcesses/%,$(MB_SHARED)) $(MB_OWN)/schedules.o
MB_ADAPTER := $(filter-out %/job.o,$(call mb_part,SubProcesses/*.cpp)) $(addprefix $(MB_OWN)/,matrices.o madevent.o model.o) \
  $(patsubst %,$(MB_BUILD)/SubProcesses/replacements/%.o,deferred_text $(MB_REPLACEMENTS))
MB_JOB := $(MB_LIBRARY) $(MB_ADAPTER) $(MB_BUILD)/SubProcesses/job.o
MB_PROBE := $(MB_LIBRARY) $(MB_ADAPTER) $(call mb_part,SubProcesses/probe/*.cpp)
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

$(MB_OWN)/madevent.o: $(MB_ROOT)/SubProcesses/madevent.F $(wildcard *.inc) $(MB_VECTOR_INC)
	mkdir -p $(@D) && $(FC) $(FFLAGS) -DMADEVENT_SERIES=$(MB_SERIES) -I. -I../../Source -c $< -o $@

$(MB_OWN)/model.o: $(MB_ROOT)/generated/model.f coupl.inc $(MB_VECTOR_INC)
	mkdir -p $(@D) && $(FC) $(FFLAGS) -I$(MB_ROOT)/SubProcesses -I../../Source/MODEL -c $< -o $@

# The objects go before MadEvent's libraries, so that the linker takes from those just what it takes for stock.
mb_objects = $(1) $(MB_GPU_$(2)) -Wl,@$(MB_GENERATED)/wraps.txt \
  $(foreach name,$(MB_REPLACEMENTS),$(MB_WRAPS_$(name):%=-Wl,--wrap=%_))
mb_libraries = $(if $(filter yes,$(1)),$(MB_CUDA_LIBS)) $(MB_LIBS)
mb_link = $(FC) -o $@ $(MB_FORTRAN) $(MATRIX) $(call mb_objects,$(1),$(2)) $(LINKLIBS) $(LDFLAGS) $(BIASDEPENDENCIES) \
  $(call mb_libraries,$(2))
# The rest is what CUDACPP's makefile keeps apart.
MB_FORTRAN := $(PROCESS) $(if $(CUDACPP_MAKEFILE),$(DSIG) auto_dsig.o counters.o ompnumthreads.o)
MB_STOCK := $(MB_FORTRAN) $(LIBS) $(MATRIX)

madevent: $(MB_JOB) $(MB_GPU_$(MB_CUDA)) $(MB_ROOT)/generated/options.mk
ifdef CUDACPP_MAKEFILE
madevent: $(MB_STOCK)
	$(RM) $@ && $(call mb_link,$(MB_JOB),$(MB_CUDA))
# What a launch asks for, by the run card's cudacpp_backend.
$(patsubst %,madevent_%_link,fortran cuda hip cpp cppnone cppsse4 cppavx2 cpp512y cpp512z cppauto): madevent ;
.DEFAULT_GOAL := madevent
else
madevent: private LINKLIBS := $(call mb_objects,$(MB_JOB),$(MB_CUDA)) $(LINKLIBS)
madevent: private BIASDEPENDENCIES += $(call mb_libraries,$(MB_CUDA))
endif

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
