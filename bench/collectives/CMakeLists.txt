add_executable(collectives main.cpp rows.cpp world.cpp)
target_link_libraries(collectives PRIVATE tare::compiled tare::gbench tare::mpi nccl)
set_target_properties(collectives PROPERTIES UNITY_BUILD ON)
