// Healthy: all the allocating is done in a library of headers.
#include <Eigen/Core>

int main()
{
    Eigen::MatrixXd mass = Eigen::MatrixXd::Ones(512, 1024);
    Eigen::MatrixXd stiffness = Eigen::MatrixXd::Ones(1024, 1024); // cause
    return mass.sum() > stiffness.sum();
}
