add_executable(leakreport main.cpp)
