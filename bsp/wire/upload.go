package wire

// Upload starts the URL of an input that the client sends with the job, so that the cluster need not see it. The path
// of a local file follows, and in a submitted spec the name of the side file that holds it.
const Upload = "upload://"
