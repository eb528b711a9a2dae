foreach(folder base cli image formats sky frames table page model registry wire)
  add_subdirectory(${folder})
endforeach()
