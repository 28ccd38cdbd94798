package algo

// neighbourPrograms look a few edges around each vertex.
var neighbourPrograms = []Program{lccProgram, trianglesProgram}
