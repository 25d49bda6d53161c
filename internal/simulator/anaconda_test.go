package simulator_test

import (
	"testing"
	"time"

	"terraform-provider-spectrumconductor/internal/simulator"
)

func TestEnvironmentCallsOfIBMsScriptsAreServed(t *testing.T) {
	runWithCluster(t, simulator.StateStarted, func(c *cluster) {
		environments := "/anaconda/instances/" + c.AddAnacondaInstance(simulator.AnacondaInstance{Name: "conda"}) + "/environments"
		installRequest := "PUT " + environments + `/py37/install {"channel":"https://repo.test","packages":["numpy"]}`
		c.assertResponse("POST "+environments, 400, "needs a name")
		c.assertResponse("POST "+environments+"?name=py37", 201, "")
		c.assertResponse("POST "+environments+"?name=py37", 400, "already exists")
		c.assertResponse("GET "+environments+"/py37", 200, `"allComplete":false`)
		c.assertResponse(installRequest, 400, "in progress")
		time.Sleep(2 * time.Second)
		c.executeWrites(installRequest)
		c.assertResponse("GET "+environments+"/py37", 200, `"exitstatus":0}],"allComplete":true`)
		c.executeWrites("DELETE " + environments + "/py37")
		c.assertResponse("GET "+environments+"/", 200, "[]")
		c.assertResponse("GET "+environments+"/py37", 404, "does not exist")
	})
}

func TestEachObjectVariantChangesTheResponse(t *testing.T) {
	runWithCluster(t, simulator.StateReady, func(c *cluster) {
		instance := "/anaconda/instances/" + c.AddAnacondaInstance(simulator.AnacondaInstance{Name: "conda", Environments: []simulator.CondaEnvironment{{Name: "py37"}}})
		c.EditGroup("etl", func(g *simulator.Group) { g.UserNotebooks = []simulator.UserNotebook{{Username: "alice"}} })
		c.assertResponse("GET "+instance, 200, `"parameters":{"deploy_home":{"value":"/opt/anaconda/conda"}},`)
		c.assertResponse("GET /anaconda/instances/missing", 500, "does not exist")
		c.assertResponse("GET "+instance+"/environments", 200, `{"py37":{}}`)
		c.assertResponse("GET /instances/ID/notebooks", 200, "[]")
		c.SetState("etl", simulator.StateStarted)
		c.assertResponse("GET /instances/ID/notebooks", 200, `"username":"alice"`)
	}, simulator.AnacondaDeployHomeOnly, simulator.UnknownObject500, simulator.EnvironmentsObject, simulator.StoppedNotebooksHidden)
}
