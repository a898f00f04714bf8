add_executable(causes cases.cu costs.cpp main.cpp)
target_link_libraries(causes PRIVATE tare::compiled tare::cublas tare::cupti)
