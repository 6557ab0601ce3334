add_executable(scale-probe main.cpp coordinator_load.cpp)
target_link_libraries(scale-probe PRIVATE gourmet_launch)
target_link_options(scale-probe PRIVATE LINKER:--as-needed)
