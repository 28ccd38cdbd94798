package algo

// neighbourPrograms look a few edges around each vertex.
var neighbourPrograms = []Program{lccProgram, trianglesProgram, similarityProgram, cyclesProgram}

// roundWords is about the number of 32-bit words that a search for pairs or cycles sends in one exchange.
const roundWords = 1 << 20
